#include "core/analysis/node_timing.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/model/graph_queries.hpp"

namespace graphlens::core {
namespace {

/// Splits the timings of conditional bodies into passes. A pass ends where one of its nodes runs again.
class Passes {
public:
    explicit Passes(const Trace& trace) : trace_(trace) {}

    void add_launch(std::vector<uint32_t>& rows) {
        const NodeTimings& timings = trace_.timings;
        const auto start = [&](uint32_t row) { return timings.start[row]; };
        if (!std::ranges::is_sorted(rows, {}, start)) std::ranges::sort(rows, {}, start);
        for (const uint32_t row : rows)
            add(timings.node[row], {start(row), start(row) + timings.duration[row]});
        for (auto& [id, body] : bodies_) end_pass(body);
    }

    void finish(size_t launches, double scale, std::vector<BodyTimes>& times) {
        for (auto& [id, body] : std::exchange(bodies_, {})) {
            BodyTimes& row =
                times.emplace_back(BodyTimes{id, summarize(body.passes), summarize(body.pauses).median});
            if (trace_.operations[trace_.nodes[trace_.graphs[id].owner].operation].detail != "WHILE")
                row.between = 0;
            row.passes_per_launch = static_cast<double>(row.pass.count) / static_cast<double>(launches);
            row.pass.scale(scale);
            row.pass.traced = true;
        }
    }

private:
    struct Body {
        std::vector<Time> passes;
        std::vector<Time> pauses;
        GpuSpan open;
    };
    struct Member {
        std::vector<Body*> bodies;  ///< Those around the node, innermost first.
        bool known = false;
        size_t pass = 0;  ///< Of the innermost, counted from 1, in which it last ran.
    };

    static void end_pass(Body& body) {
        if (body.open) body.passes.push_back(body.open.duration());
        body.open = {};
    }

    void add(NodeId node, GpuSpan span) {
        Member& member = members_[node.index];
        const bool fresh = !std::exchange(member.known, true);
        for (GraphId graph = trace_.nodes[node].graph; fresh && trace_.graphs[graph].owner;) {
            const Node& owner = trace_.nodes[trace_.graphs[graph].owner];
            if (trace_.operations[owner.operation].kind == NodeKind::conditional)
                member.bodies.push_back(&bodies_[graph]);
            graph = owner.graph;
        }
        if (member.bodies.empty()) return;
        Body& own = *member.bodies[0];
        if (member.pass == own.passes.size() + 1) {
            own.pauses.push_back(std::max<Time>(span.start - own.open.end, 0));
            end_pass(own);
        }
        member.pass = own.passes.size() + 1;
        for (Body* body : member.bodies) body->open.cover(span);
    }

    const Trace& trace_;
    std::map<GraphId, Body> bodies_;
    std::vector<Member> members_{trace_.nodes.size()};
};

void time_bodies(const TracedLaunches& traced, GraphId graph, double scale, Passes& passes, Timing& timing) {
    const std::vector<LaunchId>& launches = traced.by_graph[graph.index];

    std::vector<uint32_t> rows;
    for (const LaunchId launch : launches) {
        rows.clear();
        traced.for_each_row(launch, [&](uint32_t row) { rows.push_back(row); });
        passes.add_launch(rows);
    }
    passes.finish(launches.size(), scale, timing.bodies);
}

}  // namespace

void time_nodes(const TracedLaunches& traced, Timing& timing) {
    const Trace& trace = traced.trace;
    const NodeTimings& timings = trace.timings;
    timing.nodes.resize(trace.nodes.size());
    timing.node_starts.resize(trace.nodes.size());
    std::vector<std::vector<Time>> durations(trace.nodes.size());
    std::vector<double> starts(trace.nodes.size());
    Passes passes(trace);
    for (const GraphId graph : trace.graphs.ids()) {
        const std::vector<LaunchId>& launches = traced.by_graph[graph.index];
        if (launches.empty()) continue;
        for (const NodeId node : trace.graphs[graph].nodes) durations[node.index].reserve(launches.size());
        for (const LaunchId launch : launches) {
            const Time launched = trace.launches[launch].gpu.start;
            traced.for_each_row(launch, [&](uint32_t row) {
                durations[timings.node[row].index].push_back(timings.duration[row]);
                starts[timings.node[row].index] += static_cast<double>(timings.start[row] - launched);
            });
        }
        const double scale =
            static_cast<double>(timing.of(graph).runs) / static_cast<double>(launches.size());
        bool has_bodies = false;
        for (const NodeId node : all_nodes(trace, graph)) {
            has_bodies = has_bodies || !trace.nodes[node].bodies.empty();
            std::vector<Time> own = std::move(durations[node.index]);
            if (own.empty()) continue;
            Times& times = timing.nodes[node.index] = summarize(own);
            timing.node_starts[node.index] =
                static_cast<Time>(starts[node.index] / static_cast<double>(own.size()));
            times.scale(scale);
            times.traced = true;
        }
        if (has_bodies) time_bodies(traced, graph, scale, passes, timing);
    }
}

}  // namespace graphlens::core
