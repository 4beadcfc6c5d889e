#pragma once

#include <vector>

#include "core/analysis/analysis.hpp"

/// A trace's processes side by side, such as the ranks of one job.
namespace graphlens::core {

struct ProcessTimes {
    ProcessId process;
    Times round;
    GpuUse gpu;
};

/// The processes in focus that gave the GPU work, the slowest first: by their rounds, else their GPU time.
std::vector<ProcessTimes> rank_processes(const Trace& trace, const Analysis& analysis,
                                         const Focus& focus = {});

/// By SegmentId, the process that runs it. None in a source that is not a recording.
std::vector<ProcessId> segment_processes(const Trace& trace);

/// By process. A source that is not a recording has one count.
std::vector<uint64_t> count_segments(const Trace& trace);

}  // namespace graphlens::core
