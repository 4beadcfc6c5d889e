#pragma once

#include <vector>

#include "core/analysis/eager_work.hpp"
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
std::vector<Boundary> find_boundaries(const Trace& trace, const EagerWork& eager, const Focus& focus);

}  // namespace graphlens::core
