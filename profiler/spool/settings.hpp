#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graphlens::profiler {

enum class Mode : uint8_t {
    sampled,     ///< Through CUPTI. Launches are timed as a whole, and some of them node by node.
    every_node,  ///< Through CUPTI, timing everything.
    light,       ///< Through wrappers of the driver's functions.
};

/// Launches of graphs, counted from 1 in each process. Empty if `last` is 0.
struct LaunchRange {
    uint64_t first = 0;
    uint64_t last = 0;
};

/// What collectors tell recorders, through the environment.
struct Settings {
    static constexpr const char* kVariable = "GRAPHLENS_RECORDING";

    Mode mode = Mode::sampled;
    LaunchRange timed_launches;  ///< In light mode.
    /// Where spools go. A recording inside another adds its own folder, and both get every record.
    std::vector<std::string> folders;

    /// With no folders if nothing records this process.
    static Settings from_environment();
    std::string encode() const;
};

}  // namespace graphlens::profiler
