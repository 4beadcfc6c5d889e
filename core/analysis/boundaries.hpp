#pragma once

#include <vector>

#include "core/analysis/focus.hpp"
#include "core/analysis/times.hpp"

namespace graphlens::core {

/// Where a program goes from one graph segment to the next.
struct Boundary {
    SegmentId from;
    SegmentId to;
    SegmentId eager;          ///< The eager segment between them, if any.
    Call cause;               ///< The first wait or eager work between them, else the launch of `to`.
    bool next_round = false;  ///< It leads back to the same segment, or to an earlier one.

    /// On the GPU, from the end of one launch to the start of the next. Its share is of all launches and
    /// boundaries.
    Times cost;

    /// The parts of the median cost, which add up to it.
    Time waiting = 0;  ///< The GPU had nothing to do, and the host had not yet made the next launch.
    Time copies = 0;   ///< Eager copies.
    Time eager_work = 0;
    Time relaunch = 0;  ///< From the launch call, or the end of earlier work, to the graph's start.
};

/// In the order of their segments.
std::vector<Boundary> find_boundaries(const Trace& trace, const Focus& focus = {});

/// The sequence of segments that a process repeats most: one inference of a model, or one training step.
struct Round {
    ProcessId process;
    std::vector<SegmentId> segments;
    Times times;   ///< On the GPU, from the start of the first segment to the end of the last.
    Times traced;  ///< The same, of traced rounds only.
};

/// One for each process that ran a segment.
std::vector<Round> find_rounds(const Trace& trace, const Focus& focus = {});

}  // namespace graphlens::core
