#pragma once

#include <limits>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// The part of a trace to look at: a stretch of time, and one process or all. By default, everything.
struct Focus {
    static constexpr Time kEnd = std::numeric_limits<Time>::max();
    Time from = 0;
    Time to = kEnd;
    ProcessId process;

    bool narrows_time() const { return from > 0 || to != kEnd; }
    bool overlaps(Time start, Time end) const { return start <= to && end >= from; }

    bool has_process_of(const Trace& trace, ThreadId thread) const {
        return !process || !thread || trace.threads[thread].process == process;
    }

    bool has(const Trace& trace, const Call& call) const {
        return overlaps(call.start, call.end) && has_process_of(trace, call.thread);
    }

    /// A Launch or Work: by its time on the GPU or, if it was not timed, by that of its call.
    template <class Submitted>
    bool has_work(const Trace& trace, const Submitted& work) const {
        return work.gpu ? overlaps(work.gpu.start, work.gpu.end) && has_process_of(trace, work.call.thread)
                        : has(trace, work.call);
    }

    /// Whether it has evidence in the stretch of time, or on both sides of it.
    bool has(const Finding& finding) const;
};

/// The outermost graphs that belong to the process in focus and, in a stretch of time, were made or launched
/// in it.
std::vector<GraphId> graphs_in_focus(const Trace& trace, const Focus& focus);

/// Likewise.
std::vector<SegmentId> segments_in_focus(const Trace& trace, const Focus& focus);

}  // namespace graphlens::core
