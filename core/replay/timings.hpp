#pragma once

#include <limits>
#include <map>
#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"
#include "core/replay/by_correlation.hpp"
#include "core/replay/graphs.hpp"

namespace graphlens::core::replay {

/// Ties one process's GPU timings to its launches, nodes and eager work.
class Timings {
public:
    Timings(Trace& trace, const Graphs& graphs) : trace_(trace), graphs_(graphs) {}

    void expect(uint32_t correlation, LaunchId launch);
    void expect(uint32_t correlation, WorkId work) {
        if (WorkId& first = work_[correlation]; !first) first = work;
    }

    void add(const format::Timings& timings, Time origin);

    /// Places the timings that came before their call, or that name no call. A row that fits no launch
    /// stays in the trace without one.
    void place_the_rest();

private:
    struct Row {
        uint32_t correlation;
        uint64_t timing_id;
        GpuSpan span;
        bool by_position;
    };

    /// The launches that the timings of one graph's bodies can belong to.
    struct BodyLaunches {
        bool has_timed_nodes_outside = false;
        Time first_row_start = std::numeric_limits<Time>::max();
        std::vector<LaunchId> launches;
        std::vector<Time> earliest_starts;  ///< Ascending, from 0.
        size_t latest = 0;

        LaunchId at(Time start);
    };

    bool place(const Row& row);
    bool enter_body_row(const Row& row);
    void place_in_launch(LaunchId launch, NodeId node, GpuSpan span);
    void find_earliest_starts(GraphId graph, BodyLaunches& found);
    NodeId node_at(const Row& row, LaunchId launch);
    const std::vector<NodeId>& every_node(GraphId graph);
    NodeId counterpart(NodeId node, GraphId graph);

    Trace& trace_;
    const Graphs& graphs_;
    ByCorrelation<LaunchId> launches_;
    ByCorrelation<WorkId> work_;
    std::vector<Row> unplaced_;
    std::vector<std::pair<size_t, size_t>> body_rows_;  ///< Stretches of the trace's rows that lack a launch.
    std::map<GraphId, std::vector<LaunchId>> launches_by_instantiated_graph_;
    std::unordered_map<GraphId, std::vector<NodeId>> every_node_;
    std::unordered_map<NodeId, size_t> positions_;
};

}  // namespace graphlens::core::replay
