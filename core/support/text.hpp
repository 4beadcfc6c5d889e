#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace graphlens {

/// Some editors put it at the start of a UTF-8 file.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// "4 KiB", "1.5 GiB".
std::string format_bytes(uint64_t bytes);

/// "820 ns", "12.4 µs", "3.10 s".
std::string format_duration(double nanoseconds);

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

/// The C++ name behind a symbol, or the symbol itself.
std::string demangle(const std::string& symbol);

/// A demangled function without its return type, template arguments and parameters: "at::native::fill".
std::string short_function_name(std::string_view demangled);

/// The same for a kernel. One of a library's all-purpose kernels keeps the template argument that says what
/// it does: "elementwise_kernel<MulFunctor>".
std::string short_kernel_name(std::string_view demangled);

}  // namespace graphlens
