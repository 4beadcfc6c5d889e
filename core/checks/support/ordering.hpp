#pragma once

#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

/// Work that no stream, event or wait on the host orders after an earlier launch. The threads of a process
/// share one view of what the host has waited for, since their own locks cannot be seen.
struct Unordered {
    struct Launches {
        LaunchId earlier;
        LaunchId later;
    };
    struct Write {
        LaunchId earlier;
        WorkId later;
    };
    std::vector<Launches> launches;  ///< The first for each pair of graphs.
    std::vector<Write>
        writes;  ///< Copies and sets from another thread: the first for each graph and address.
};

Unordered find_unordered(const Trace& trace);

}  // namespace graphlens::core::checks
