#pragma once

#include <optional>
#include <vector>

#include "core/analysis/timing.hpp"

namespace graphlens::core {

/// A stretch in which a process had nothing on the GPU.
struct IdleGap {
    GpuSpan span;
    Call next;  ///< The launch or eager work that ended it.
};

/// What the GPU did, without warm-up and set-up. A process's set-up is what precedes its first segment, and
/// the pause before each segment's first launch. Work that was not timed counts with the time of timed work
/// like it.
struct GpuUse {
    Time in_graphs = 0;
    Time eager = 0;
    uint64_t graph_operations = 0;  ///< Kernels, copies and sets: a graph's count once for each launch.
    uint64_t eager_operations = 0;
    bool by_time = false;  ///< Whether enough was timed for the share to be of time, not of operations.

    /// From the first timed work to the last, summed over processes. Where there are untraced launches, it
    /// leaves out the stretches around traced ones.
    Time elapsed = 0;
    Time idle = 0;
    std::vector<IdleGap> longest_gaps;  ///< The longest first. None of them holds untimed work.

    /// From 0 to 1. None if there was no work.
    std::optional<double> share_in_graphs() const;
};

inline constexpr size_t kMostIdleGaps = 10;

/// `timing` must have the same focus.
GpuUse gpu_use(const Trace& trace, const Timing& timing, const Focus& focus = {});

/// The same, by ProcessId.
std::vector<GpuUse> gpu_use_by_process(const Trace& trace, const Timing& timing, const Focus& focus = {});

}  // namespace graphlens::core
