#pragma once

#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// One pass through an eager segment.
struct EagerRun {
    SegmentId segment;
    std::vector<WorkId> work;  ///< What was timed. Never empty.
    GpuSpan gpu;
};

bool in_warm_up(const Trace& trace, const Call& call);

/// The runs of all eager segments, without warm-up. A segment that the program names runs once for each
/// of its ranges. An inferred one runs from one graph launch of its process to the next.
std::vector<EagerRun> eager_runs(const Trace& trace);

}  // namespace graphlens::core
