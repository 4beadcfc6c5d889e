#include "core/replay/timings.hpp"

#include <algorithm>

#include "core/model/graph_queries.hpp"
#include "core/replay/code.hpp"
#include "core/replay/nonsense.hpp"

namespace graphlens::core::replay {

void Timings::expect(uint32_t correlation, LaunchId launch) {
    if (!launch) return;
    launches_[correlation] = launch;
    launches_by_instantiated_graph_[trace_.executables[trace_.launches[launch].executable].graph].push_back(
        launch);
}

void Timings::add(const format::Timings& timings, Time origin) {
    constexpr Time kLongest = Time{1} << 47U;  // Over a day.
    const uint32_t count = timings.correlation()->size();
    require(timings.timing_id()->size() == count && timings.start()->size() == count &&
            timings.duration()->size() == count);
    uint64_t reading = 0;
    for (uint32_t i = 0; i < count; ++i) {
        reading += static_cast<uint64_t>(timings.start()->Get(i));
        const Time start = since(origin, static_cast<int64_t>(reading));
        const Time duration = timings.duration()->Get(i);
        if (start == 0 || duration < 0 || duration > kLongest) continue;
        const Row row{timings.correlation()->Get(i),
                      timings.timing_id()->Get(i),
                      {start, start + duration},
                      timings.by_position()};
        if (!place(row)) unplaced_.push_back(row);
    }
}

void Timings::place_the_rest() {
    std::map<GraphId, std::vector<Row>> in_bodies;
    for (const Row& row : unplaced_) {
        if (place(row) || row.timing_id == 0 || row.correlation != 0) continue;
        if (const NodeId node = graphs_.timed_as(row.timing_id))
            in_bodies[top_graph(trace_, trace_.nodes[node].graph)].push_back(row);
    }
    for (auto& [graph, rows] : in_bodies) {
        std::ranges::sort(rows, {}, [](const Row& row) { return row.span.start; });
        std::vector<LaunchId>& launches = launches_by_instantiated_graph_[graph];
        std::erase_if(launches, [&](LaunchId launch) { return !trace_.launches[launch].executable; });
        if (!launches.empty()) place_bodies(launches, rows);
    }
}

bool Timings::place(const Row& row) {
    if (row.timing_id == 0) {
        const auto work = work_.find(row.correlation);
        if (work != work_.end()) trace_.work[work->second].gpu.cover(row.span);
        return work != work_.end();
    }
    const auto launch = launches_.find(row.correlation);
    if (launch != launches_.end())
        place_in_launch(launch->second,
                        row.by_position ? node_at(row, launch->second) : graphs_.timed_as(row.timing_id),
                        row.span);
    return launch != launches_.end();
}

// The driver numbers the nodes of a graph with bodies in an order of its own.
NodeId Timings::node_at(const Row& row, LaunchId launch) {
    const GraphId graph = trace_.launches[launch].graph;
    const std::vector<NodeId>& nodes = trace_.graphs[graph].nodes;
    const auto position = static_cast<uint32_t>(row.timing_id);
    return position < nodes.size() && every_node(graph).size() == nodes.size() ? nodes[position] : NodeId{};
}

const std::vector<NodeId>& Timings::every_node(GraphId graph) {
    const auto [nodes, added] = every_node_.try_emplace(graph);
    if (added) nodes->second = all_nodes(trace_, graph);
    return nodes->second;
}

void Timings::place_in_launch(LaunchId launch, NodeId node, GpuSpan span) {
    trace_.launches[launch].gpu.cover(span);
    // The driver adds nodes of its own, as for conditionals.
    if (node) node = counterpart(node, trace_.launches[launch].graph);
    if (!node) return;
    trace_.timings.add(node, launch, span);
    trace_.launches[launch].nodes_timed = true;
}

// CUPTI names no launch for the nodes of a conditional's body. Launches of one executable never overlap, so a
// timing belongs to the last launch that can have begun by then.
void Timings::place_bodies(const std::vector<LaunchId>& launches, const std::vector<Row>& rows) {
    const GpuSpan first = trace_.launches[launches[0]].gpu;
    const bool own_nodes_lead = first && first.start <= rows[0].span.start;
    std::vector<Time> earliest;
    Time previous_end = 0;
    for (const LaunchId id : launches) {
        const Launch& launch = trace_.launches[id];
        earliest.push_back(own_nodes_lead && launch.gpu ? launch.gpu.start
                                                        : std::max(launch.call.start, previous_end));
        previous_end = launch.gpu.end;
    }
    size_t current = 0;
    for (const Row& row : rows) {
        while (current + 1 < launches.size() && earliest[current + 1] <= row.span.start) ++current;
        place_in_launch(launches[current], graphs_.timed_as(row.timing_id), row.span);
    }
}

// After an update, timings still name the nodes that were instantiated.
NodeId Timings::counterpart(NodeId node, GraphId graph) {
    const GraphId own = top_graph(trace_, trace_.nodes[node].graph);
    if (own == graph) return node;
    if (!positions_.contains(node)) {
        size_t position = 0;
        for (const NodeId next : all_nodes(trace_, own)) positions_[next] = position++;
    }
    const std::vector<NodeId>& nodes = every_node(graph);
    const size_t position = positions_[node];
    return position < nodes.size() ? nodes[position] : NodeId{};
}

}  // namespace graphlens::core::replay
