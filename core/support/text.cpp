#include "core/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace graphlens {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

/// The length of the printable character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if (!is_continuation(byte)) return 0;
        code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
    }
    // Two-byte codes below 0xa0 are terminal controls; XML forbids 0xfffe and 0xffff.
    constexpr std::array<uint32_t, 5> kLeast = {0, 0, 0xa0, 0x800, 0x10000};
    const bool forbidden = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code >= kLeast.at(length) && code <= 0x10ffff && !forbidden ? length : 0;
}

size_t offset_of_character(std::string_view text, size_t character) {
    for (size_t offset = 0; offset < text.size(); ++offset) {
        if (!is_continuation(text[offset]) && character-- == 0) return offset;
    }
    return text.size();
}

std::string three_digits(double value) {
    const double size = std::abs(value);
    return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

}  // namespace

std::string format_bytes(uint64_t bytes) {
    constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    size_t unit = 0;
    for (; value >= 1024; ++unit) value /= 1024;
    return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 1, kUnits.at(unit));
}

std::string format_duration(double nanoseconds) {
    const double size = std::abs(nanoseconds);
    if (size < 999.5) return fmt::format("{:.0f} ns", nanoseconds);
    if (size < 999.5e3) return three_digits(nanoseconds / 1e3) + " µs";
    if (size < 999.5e6) return three_digits(nanoseconds / 1e6) + " ms";
    return three_digits(nanoseconds / 1e9) + " s";
}

std::string count_of(uint64_t count, std::string_view noun) {
    const bool sibilant = noun.ends_with("ch") || noun.ends_with('s');
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : sibilant ? "es" : "s");
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const size_t length = printable_length(text);
        if (length > 0) {
            result += text.substr(0, length);
        } else if (text[0] == '\n') {
            result += "\\n";
        } else if (text[0] == '\t') {
            result += "\\t";
        } else {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

size_t character_count(std::string_view text) {
    return text.size() - static_cast<size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

std::string abbreviate(std::string_view text, size_t width) {
    const size_t length = character_count(text);
    if (length <= width) return std::string(text);
    if (width == 0) return {};
    const size_t tail = (width - 1) / 2;
    return fmt::format("{}…{}", text.substr(0, offset_of_character(text, width - 1 - tail)),
                       text.substr(offset_of_character(text, length - tail)));
}

bool contains_any(std::string_view text, Words parts) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string> wrap(std::string_view text, size_t first_width, size_t width) {
    std::vector<std::string> lines(1);
    size_t used = 0;
    while (!text.empty()) {
        // A word carries the space before it.
        std::string_view word = text.substr(0, text.find(' ', 1));
        text.remove_prefix(word.size());
        if (used != 0 && used + character_count(word) > (lines.size() == 1 ? first_width : width)) {
            lines.emplace_back();
            word.remove_prefix(1);
            used = 0;
        }
        lines.back() += word;
        used += character_count(word);
    }
    return lines;
}

}  // namespace graphlens
