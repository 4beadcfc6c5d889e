#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// GPU time over the runs of one thing. Percentiles are by nearest rank, so each is a time that was measured.
struct Times {
    uint64_t count = 0;  ///< The runs that were timed.
    Time total = 0;
    Time median = 0;
    Time p99 = 0;
    double share = 0;  ///< Of the total of all things of its kind: all nodes, say.

    explicit operator bool() const { return count != 0; }
};

/// Everything but the share. Reorders `durations`.
Times summarize(std::span<Time> durations);

/// The work in one segment that operator_name gives one name. A run is its sum over one run of the segment.
struct OperatorTimes {
    std::string name;  ///< Empty for work that the program does not name.
    SegmentId segment;
    Times times;
};

/// A run of a graph or a segment lasts from the start of its first work to the end of its last, gaps
/// included. Segments and operators leave out what ran inside a warm-up range; nodes and graphs count every
/// launch.
struct Timing {
    std::vector<Times> nodes;              ///< By NodeId.
    std::vector<Times> graphs;             ///< By GraphId.
    std::vector<Times> segments;           ///< By SegmentId.
    std::vector<OperatorTimes> operators;  ///< The costliest first.

    const Times& of(NodeId node) const { return nodes[node.index]; }
    const Times& of(GraphId graph) const { return graphs[graph.index]; }
    const Times& of(SegmentId segment) const { return segments[segment.index]; }
};

Timing analyze_timing(const Trace& trace);

}  // namespace graphlens::core
