#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace graphlens::exporters {

struct TextStyle {
    size_t width = 0;  ///< The columns to fit. With 0, no line is wrapped.
    bool colour = false;
    bool all_rows = false;  ///< Long tables in full, not just their costliest rows.
};

/// The style for a file descriptor: a terminal's width, and colour unless NO_COLOR is set. Else plain.
TextStyle text_style_for(int descriptor);

/// The values are ANSI codes.
enum class Ink : uint8_t { plain = 0, bold = 1, faint = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

std::string paint(std::string_view text, Ink ink, const TextStyle& style);

}  // namespace graphlens::exporters
