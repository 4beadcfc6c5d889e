#pragma once

#include <string>
#include <string_view>

/// The user's bytes as text of a format. Each takes text that is already printable().
namespace graphlens::exporters {

/// For HTML and XML, in elements and in quoted attributes.
inline std::string markup_text(std::string_view text) {
    std::string result;
    for (const char next : text) {
        switch (next) {
            case '&': result += "&amp;"; break;
            case '<': result += "&lt;"; break;
            case '>': result += "&gt;"; break;
            case '"': result += "&quot;"; break;
            default: result += next;
        }
    }
    return result;
}

/// With its quotes.
inline std::string json_string(std::string_view text) {
    std::string result = "\"";
    for (const char next : text) {
        if (next == '"' || next == '\\') result += '\\';
        result += next;
    }
    return result + '"';
}

}  // namespace graphlens::exporters
