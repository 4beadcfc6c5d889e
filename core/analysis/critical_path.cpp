#include "core/analysis/critical_path.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/graph_queries.hpp"

namespace graphlens::core {
namespace {

class PathFinder {
public:
    PathFinder(const Trace& trace, const Timing& timing, GraphId graph)
        : trace_(trace),
          timing_(timing),
          launches_(timing.traced_graphs[top_graph(trace, graph).index].count) {}

    CriticalPath through(GraphId id) const {
        const Graph& graph = trace_.graphs[id];
        std::vector<std::vector<const Edge*>> incoming(graph.nodes.size());
        for (const Edge& edge : graph.edges) incoming[trace_.nodes[edge.to].index].push_back(&edge);
        std::vector<Chain> chains(graph.nodes.size());
        CriticalPath path;
        const Chain* last = nullptr;
        for (const uint32_t position : dependency_order(trace_, id)) {
            Chain chain{.own = step(graph.nodes[position])};
            for (const Edge* edge : incoming[position]) {
                const Chain& before = chains[trace_.nodes[edge->from].index];
                const std::pair reach(before.reach.first - overlap(*edge), before.reach.second);
                if (before.own.nodes.empty() || reach <= chain.reach) continue;
                chain.reach = reach;
                chain.previous = &before;
            }
            chain.reach = {chain.reach.first + chain.own.length, chain.reach.second + chain.own.nodes.size()};
            path.work += chain.own.work;
            chains[position] = std::move(chain);
            if (last == nullptr || chains[position].reach > last->reach) last = &chains[position];
        }
        path.length = last != nullptr ? last->reach.first : 0;
        for (; last != nullptr; last = last->previous)
            path.nodes.insert(path.nodes.end(), last->own.nodes.rbegin(), last->own.nodes.rend());
        std::ranges::reverse(path.nodes);
        return path;
    }

private:
    /// The longest way up to the end of one node.
    struct Chain {
        CriticalPath own;
        std::pair<Time, size_t> reach;  ///< Its time, then its number of nodes.
        const Chain* previous = nullptr;
    };

    /// A node in a loop runs several times in a launch, and one in a branch only in some.
    Time per_launch(NodeId node, Time each) const {
        if (!trace_.graphs[trace_.nodes[node].graph].owner || launches_ == 0) return each;
        return std::llround(static_cast<double>(each) * static_cast<double>(timing_.of(node).count) /
                            static_cast<double>(launches_));
    }

    CriticalPath step(NodeId node) const {
        CriticalPath own{.length = per_launch(node, timing_.of(node).median)};
        own.work = own.length;
        Time longest = -1;
        for (const GraphId body : trace_.nodes[node].bodies) {
            CriticalPath inner = through(body);
            own.length += inner.length;
            own.work += inner.work;
            if (inner.length > longest) own.nodes = std::move(inner.nodes);
            longest = std::max(longest, inner.length);
        }
        own.nodes.insert(own.nodes.begin(), node);
        return own;
    }

    /// Over a programmatic edge, a kernel starts before the one that it depends on has ended.
    Time overlap(const Edge& edge) const {
        const Times& from = timing_.of(edge.from);
        if (!edge.programmatic || from.runs == 0) return 0;
        const Time end = timing_.node_starts[edge.from.index] + from.total / static_cast<Time>(from.runs);
        return per_launch(edge.to, std::clamp<Time>(end - timing_.node_starts[edge.to.index], 0,
                                                    std::min(from.median, timing_.of(edge.to).median)));
    }

    const Trace& trace_;
    const Timing& timing_;
    uint64_t launches_;
};

}  // namespace

CriticalPath critical_path(const Trace& trace, const Timing& timing, GraphId graph) {
    return PathFinder(trace, timing, graph).through(graph);
}

}  // namespace graphlens::core
