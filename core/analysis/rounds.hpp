#pragma once

#include <vector>

#include "core/analysis/eager_work.hpp"
#include "core/analysis/times.hpp"

namespace graphlens::core {

/// The sequence of segments that a process repeats most: one inference of a model, or one training step.
struct Round {
    ProcessId process;
    std::vector<SegmentId> segments;
    Times times;   ///< On the GPU, from the start of the first segment to the end of the last.
    Times traced;  ///< The same, of traced rounds only.
};

/// One for each process that ran a segment.
std::vector<Round> find_rounds(const Trace& trace, const EagerRuns& eager, const Focus& focus);

/// An empty one if there are none.
Round slowest_round(const std::vector<Round>& rounds);

}  // namespace graphlens::core
