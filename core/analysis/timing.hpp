#pragma once

#include <string>
#include <vector>

#include "core/analysis/eager_work.hpp"
#include "core/analysis/times.hpp"

namespace graphlens::core {

/// The work in one segment that operator_name gives one name. A run is its sum over one run of the segment.
struct OperatorTimes {
    std::string name;  ///< For work that the program does not name, the user's line, if there is one.
    SegmentId segment;
    Times times;
    bool named = true;
};

/// The GPU work inside an NVTX range of the program's own, inner ranges included.
struct ScopeTimes {
    ScopeId scope;
    /// The range lay around a capture, and a run is the sum of its nodes over one launch. Otherwise a run is
    /// the sum of the launches and eager work that one range submitted.
    bool captured = false;
    Times times;
};

/// A body of a conditional node that ran in a traced launch.
struct BodyTimes {
    GraphId body;
    Times pass;        ///< From the start of its first node to the end of its last.
    Time between = 0;  ///< Loops: the median pause from one pass to the next.
    double passes_per_launch = 0;
};

/// How much of the work in focus was timed. A traced launch had each of its nodes timed.
struct Sampling {
    uint64_t launches = 0;
    uint64_t timed_launches = 0;
    uint64_t traced_launches = 0;
    uint64_t eager_work = 0;
    uint64_t timed_eager_work = 0;
    double slowdown = 0;  ///< A traced launch's time over an untraced one's. 0 if no graph had both.
};

/// A run of a graph or a segment lasts from the start of its first work to the end of its last, gaps
/// included. Segments and operators leave out what ran inside a warm-up range; nodes and graphs count every
/// launch.
struct Timing {
    std::vector<Times> nodes;              ///< By NodeId.
    std::vector<Time> node_starts;         ///< By NodeId: the mean time from the start of its launch.
    std::vector<Times> graphs;             ///< By GraphId. From untraced launches, if there are any.
    std::vector<Times> traced_graphs;      ///< By GraphId. From traced launches only.
    std::vector<Times> segments;           ///< By SegmentId.
    std::vector<OperatorTimes> operators;  ///< The costliest first.
    std::vector<ScopeTimes> scopes;        ///< The costliest first.
    std::vector<BodyTimes> bodies;
    std::vector<Time> work;  ///< EagerWork::durations.
    Sampling sampling;

    const Times& of(NodeId node) const { return nodes[node.index]; }
    const Times& of(GraphId graph) const { return graphs[graph.index]; }
    const Times& of(SegmentId segment) const { return segments[segment.index]; }
};

Timing analyze_timing(const Trace& trace, const EagerWork& eager, const Focus& focus);

inline Timing analyze_timing(const Trace& trace, const Focus& focus = {}) {
    return analyze_timing(trace, EagerWork(trace, focus), focus);
}

}  // namespace graphlens::core
