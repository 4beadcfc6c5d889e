#include "exporters/text/style.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>

namespace graphlens::exporters {

TextStyle text_style_for(int descriptor) {
    constexpr size_t kNarrowest = 60;
    winsize window{};
    if (ioctl(descriptor, TIOCGWINSZ, &window) != 0) return {};
    const char* no_colour = std::getenv("NO_COLOR");
    return {.width = window.ws_col == 0 ? 0 : std::max<size_t>(window.ws_col, kNarrowest),
            .colour = no_colour == nullptr || *no_colour == '\0'};
}

std::string paint(std::string_view text, Ink ink, const TextStyle& style) {
    if (!style.colour || ink == Ink::plain || text.empty()) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text);
}

}  // namespace graphlens::exporters
