#pragma once

#include <vector>

#include "core/analysis/focus.hpp"

namespace graphlens::core {

/// One pass through an eager segment.
struct EagerRun {
    GpuSpan gpu;  ///< Of the work that was timed.
    SegmentId segment;
    WorkId first;
    bool whole = true;   ///< All of it was timed.
    bool named = false;  ///< The program marks the segment with a range.
};

/// The runs of all eager segments, without warm-up. A segment that the program names runs once for each
/// of its ranges. An inferred one runs from one graph launch of its process to the next.
struct EagerRuns {
    explicit EagerRuns(const Trace& trace, const Focus& focus = {});

    std::vector<EagerRun> runs;
    std::vector<WorkId> next;  ///< By WorkId: the work that follows it in its run.
};

/// What the analyses of one focus need to know of the work outside graphs.
struct EagerWork : EagerRuns {
    EagerWork(const Trace& trace, const Focus& focus);

    /// By WorkId, the time on the GPU. Work that was not timed gets the median of the timed work that is most
    /// like it, or 0 if none was timed.
    std::vector<Time> durations;
};

}  // namespace graphlens::core
