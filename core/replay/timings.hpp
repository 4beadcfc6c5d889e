#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"
#include "core/replay/graphs.hpp"

namespace graphlens::core::replay {

/// Ties one process's GPU timings to its launches, nodes and eager work.
class Timings {
public:
    Timings(Trace& trace, const Graphs& graphs) : trace_(trace), graphs_(graphs) {}

    void expect(uint32_t correlation, LaunchId launch);
    void expect(uint32_t correlation, WorkId work) { work_.try_emplace(correlation, work); }

    void add(const format::Timings& timings, Time origin);

    /// Places the timings that came before their call, or that name no call.
    void place_the_rest();

private:
    struct Row {
        uint32_t correlation;
        uint64_t timing_id;
        GpuSpan span;
        bool by_position;
    };

    bool place(const Row& row);
    void place_in_launch(LaunchId launch, NodeId node, GpuSpan span);
    void place_bodies(const std::vector<LaunchId>& launches, const std::vector<Row>& rows);
    NodeId node_at(const Row& row, LaunchId launch);
    const std::vector<NodeId>& every_node(GraphId graph);
    NodeId counterpart(NodeId node, GraphId graph);

    Trace& trace_;
    const Graphs& graphs_;
    std::unordered_map<uint32_t, LaunchId> launches_;
    std::unordered_map<uint32_t, WorkId> work_;
    std::vector<Row> unplaced_;
    std::map<GraphId, std::vector<LaunchId>> launches_by_instantiated_graph_;
    std::unordered_map<GraphId, std::vector<NodeId>> every_node_;
    std::unordered_map<NodeId, size_t> positions_;
};

}  // namespace graphlens::core::replay
