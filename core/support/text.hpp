#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace graphlens {

/// Some editors put it at the start of a UTF-8 file.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// "4 KiB", "1.5 GiB".
std::string format_bytes(uint64_t bytes);

/// "820 ns", "12.4 µs", "3.10 s".
std::string format_duration(double nanoseconds);
inline std::string duration_text(int64_t nanoseconds) {
    return format_duration(static_cast<double>(nanoseconds));
}

/// "1 node", "3 nodes", "2 launches".
std::string count_of(uint64_t count, std::string_view noun);

/// Valid UTF-8 on one line: control characters and invalid bytes become escapes such as \n and \xff.
std::string printable(std::string_view text);

/// At most `width` characters of valid UTF-8, with an ellipsis in the middle where it was longer.
std::string abbreviate(std::string_view text, size_t width);

/// The number of characters in valid UTF-8.
size_t character_count(std::string_view text);

using Words = std::initializer_list<std::string_view>;
bool contains_any(std::string_view text, Words parts);

/// Inline, for the recorder, which links none of this library.
inline bool starts_with_any(std::string_view text, Words prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

/// What follows a path's last slash.
std::string_view base_name(std::string_view path);

/// Valid UTF-8 broken at spaces, into a first line and further lines of these widths. Long words stay whole.
std::vector<std::string> wrap(std::string_view text, size_t first_width, size_t width);

}  // namespace graphlens
