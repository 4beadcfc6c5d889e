#include "profiler/spool/settings.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace graphlens::profiler {

// Three numbers, then each folder after a line break.
Settings Settings::from_environment() {
    Settings settings;
    char* next = std::getenv(kVariable);
    if (next == nullptr) return settings;
    const auto number = [&] { return std::strtoull(next, &next, 10); };
    settings.mode = static_cast<Mode>(std::min(number(), static_cast<unsigned long long>(Mode::light)));
    settings.timed_launches = {number(), number()};
    for (std::string_view rest = next; rest.starts_with('\n');) {
        rest.remove_prefix(1);
        rest.remove_prefix(settings.folders.emplace_back(rest.substr(0, rest.find('\n'))).size());
    }
    return settings;
}

std::string Settings::encode() const {
    std::string text = std::to_string(static_cast<int>(mode)) + ' ' + std::to_string(timed_launches.first) +
                       ' ' + std::to_string(timed_launches.last);
    for (const std::string& folder : folders) text += '\n' + folder;
    return text;
}

}  // namespace graphlens::profiler
