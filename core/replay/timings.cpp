#include "core/replay/timings.hpp"

#include <algorithm>
#include <utility>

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
        if (!place(row) && !enter_body_row(row)) unplaced_.push_back(row);
    }
}

void Timings::place_the_rest() {
    for (const Row& row : std::exchange(unplaced_, {})) {
        if (!place(row)) enter_body_row(row);
    }
    NodeTimings& timings = trace_.timings;
    std::unordered_map<GraphId, BodyLaunches> by_graph;
    const auto for_each_body_row = [&](auto visit) {
        GraphId body;
        BodyLaunches* launches = nullptr;
        for (const auto& [begin, end] : body_rows_) {
            for (size_t row = begin; row < end; ++row) {
                const GraphId own = trace_.nodes[timings.node[row]].graph;
                if (std::exchange(body, own) != own) launches = &by_graph[top_graph(trace_, own)];
                visit(row, *launches);
            }
        }
    };
    for_each_body_row([&](size_t row, BodyLaunches& launches) {
        launches.first_row_start = std::min(launches.first_row_start, timings.start[row]);
    });
    for (auto& [graph, launches] : by_graph) find_earliest_starts(graph, launches);
    for_each_body_row([&](size_t row, BodyLaunches& launches) {
        const LaunchId id = launches.at(timings.start[row]);
        if (!id) return;
        Launch& launch = trace_.launches[id];
        // The recorder dropped the rest of that launch's timings.
        if (launches.has_timed_nodes_outside && !launch.gpu) return;
        launch.gpu.cover({timings.start[row], timings.start[row] + timings.duration[row]});
        const NodeId node = counterpart(timings.node[row], launch.graph);
        if (!node) return;
        timings.node[row] = node;
        timings.launch[row] = id;
        launch.nodes_timed = true;
    });
}

bool Timings::enter_body_row(const Row& row) {
    const NodeId node =
        row.correlation == 0 && row.timing_id != 0 ? graphs_.timed_as(row.timing_id) : NodeId{};
    if (!node) return false;
    const size_t position = trace_.timings.size();
    if (body_rows_.empty() || body_rows_.back().second != position)
        body_rows_.emplace_back(position, position);
    ++body_rows_.back().second;
    trace_.timings.add(node, {}, row.span);
    return true;
}

bool Timings::place(const Row& row) {
    if (row.timing_id == 0) {
        const WorkId work = work_.find(row.correlation);
        if (work) trace_.work[work].gpu.cover(row.span);
        return static_cast<bool>(work);
    }
    const LaunchId launch = launches_.find(row.correlation);
    if (launch)
        place_in_launch(launch, row.by_position ? node_at(row, launch) : graphs_.timed_as(row.timing_id),
                        row.span);
    return static_cast<bool>(launch);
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
void Timings::find_earliest_starts(GraphId graph, BodyLaunches& found) {
    bool own_nodes_lead = false;
    Time previous_end = 0;
    Time earliest = 0;
    for (const LaunchId id : launches_by_instantiated_graph_[graph]) {
        const Launch& launch = trace_.launches[id];
        if (!launch.executable) continue;
        if (found.launches.empty()) own_nodes_lead = launch.gpu && launch.gpu.start <= found.first_row_start;
        earliest =
            std::max(earliest, own_nodes_lead && launch.gpu ? launch.gpu.start
                                                            : std::max(launch.call.start, previous_end));
        found.earliest_starts.push_back(found.launches.empty() ? 0 : earliest);
        found.launches.push_back(id);
        found.has_timed_nodes_outside = found.has_timed_nodes_outside || launch.nodes_timed;
        previous_end = launch.gpu.end;
    }
}

LaunchId Timings::BodyLaunches::at(Time start) {
    if (launches.empty()) return {};
    if (start < earliest_starts[latest] ||
        (latest + 1 < launches.size() && start >= earliest_starts[latest + 1]))
        latest =
            static_cast<size_t>(std::ranges::upper_bound(earliest_starts, start) - earliest_starts.begin()) -
            1;
    return launches[latest];
}

// After an update, timings still name the nodes that were instantiated.
NodeId Timings::counterpart(NodeId node, GraphId graph) {
    if (trace_.nodes[node].graph == graph) return node;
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
