#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "core/support/error.hpp"
#include "profiler/collector/record.hpp"
#include "profiler/spool/rank.hpp"

namespace graphlens::profiler {
namespace {

std::string rank() {
    if (const int rank = launcher_rank(); rank >= 0) return std::to_string(rank);
    throw InputError(
        "the output's name has %r, but no launcher has set a rank, such as RANK or SLURM_PROCID");
}

std::string host() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

}  // namespace

std::filesystem::path expand_output_name(const std::filesystem::path& pattern) {
    const std::string& text = pattern.native();
    std::string name;
    for (size_t i = 0; i < text.size(); ++i) {
        switch (text[i] == '%' ? text[i + 1] : '\0') {
            case 'r': name += rank(); break;
            case 'h': name += host(); break;
            case 'p': name += std::to_string(getpid()); break;
            case '%': name += '%'; break;
            default: name += text[i]; continue;
        }
        ++i;
    }
    return name;
}

}  // namespace graphlens::profiler
