#include "core/diff/matching.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "core/model/graph_queries.hpp"

namespace graphlens::core {
namespace {

using Key = uint64_t;
using Keys = std::vector<Key>;
constexpr uint32_t kUnpaired = ~uint32_t{0};

Key mix(Key left, Key right) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15U;
    const Key key = (left * kOdd + right + 1) * kOdd;
    return key ^ (key >> 31U);
}

Key hash(std::string_view text) { return std::hash<std::string_view>{}(text); }

const Operation& operation_of(const Trace& trace, NodeId node) {
    return trace.operations[trace.nodes[node].operation];
}

/// What a node does. The readable name, because the symbol of a kernel in an unnamed namespace differs by
/// build.
Key work_key(const Trace& trace, NodeId node) {
    const Operation& operation = operation_of(trace, node);
    return mix(static_cast<Key>(operation.kind),
               hash(operation.kernel ? trace.kernels[operation.kernel].name : operation.detail));
}

Key size_key(const Trace& trace, NodeId node) {
    const Operation& operation = operation_of(trace, node);
    return mix(mix(mix(operation.grid[0], operation.grid[1]), operation.grid[2]), operation.bytes);
}

/// Pairs the positions of two lists, step by step. Each step looks only at what is still unpaired.
class Pairing {
public:
    Pairing(size_t before, size_t after) : after_of_(before, kUnpaired), before_of_(after, kUnpaired) {}

    uint32_t after_of(uint32_t before) const { return after_of_[before]; }
    uint32_t before_of(uint32_t after) const { return before_of_[after]; }
    std::vector<uint32_t> unpaired_before() const { return unpaired(after_of_); }
    std::vector<uint32_t> unpaired_after() const { return unpaired(before_of_); }
    bool done() const { return pairs_ == std::min(after_of_.size(), before_of_.size()); }

    void pair(uint32_t before, uint32_t after) {
        after_of_[before] = after;
        before_of_[after] = before;
        ++pairs_;
    }

    /// Equal keys pair up in their order.
    void by_key(const Keys& before, const Keys& after) {
        std::unordered_map<Key, std::vector<uint32_t>> waiting;
        const std::vector<uint32_t> old = unpaired_before();
        for (auto next = old.rbegin(); next != old.rend(); ++next) waiting[before[*next]].push_back(*next);
        for (const uint32_t position : unpaired_after()) {
            const auto equal = waiting.find(after[position]);
            if (equal == waiting.end() || equal->second.empty()) continue;
            pair(equal->second.back(), position);
            equal->second.pop_back();
        }
    }

    /// The longest common subsequence, by Myers's method. Gives up on lists that differ in very many places.
    void by_sequence(const Keys& before, const Keys& after) {
        constexpr ptrdiff_t kMostEdits = 1000;
        const std::vector<uint32_t> old = unpaired_before();
        const std::vector<uint32_t> fresh = unpaired_after();
        std::vector<std::vector<ptrdiff_t>> reach;  // By edits, then by diagonal: how far into `old`.
        const auto step = [&](ptrdiff_t edits, ptrdiff_t diagonal) -> std::pair<ptrdiff_t, ptrdiff_t> {
            if (edits == 0) return {0, 0};
            const auto at = [&](ptrdiff_t other) { return reach[edits - 1][(other + edits - 1) / 2]; };
            const bool inserts =
                diagonal == -edits || (diagonal != edits && at(diagonal - 1) < at(diagonal + 1));
            return inserts ? std::pair(at(diagonal + 1), diagonal + 1)
                           : std::pair(at(diagonal - 1) + 1, diagonal - 1);
        };
        const auto trace_back = [&](ptrdiff_t edits, ptrdiff_t diagonal) {
            for (; edits >= 0; --edits) {
                const auto [start, previous] = step(edits, diagonal);
                for (ptrdiff_t x = start; x < reach[edits][(diagonal + edits) / 2]; ++x)
                    pair(old[x], fresh[x - diagonal]);
                diagonal = previous;
            }
        };
        for (ptrdiff_t edits = 0; edits <= kMostEdits; ++edits) {
            reach.emplace_back();
            for (ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
                ptrdiff_t x = step(edits, diagonal).first;
                while (x < std::ssize(old) && x - diagonal < std::ssize(fresh) &&
                       before[old[x]] == after[fresh[x - diagonal]])
                    ++x;
                reach.back().push_back(x);
                if (x < std::ssize(old) || x - diagonal < std::ssize(fresh)) continue;
                trace_back(edits, diagonal);
                return;
            }
        }
    }

    /// Visits every position once, in the order of the second list.
    void for_each(const std::function<void(uint32_t, uint32_t)>& visit) const {
        uint32_t removed = 0;
        const auto visit_removed = [&](size_t until) {
            for (; removed < until; ++removed) {
                if (after_of_[removed] == kUnpaired) visit(removed, kUnpaired);
            }
        };
        for (uint32_t after = 0; after < before_of_.size(); ++after) {
            if (before_of_[after] != kUnpaired) visit_removed(before_of_[after]);
            visit(before_of_[after], after);
        }
        visit_removed(after_of_.size());
    }

private:
    static std::vector<uint32_t> unpaired(const std::vector<uint32_t>& partners) {
        std::vector<uint32_t> positions;
        for (uint32_t i = 0; i < partners.size(); ++i) {
            if (partners[i] == kUnpaired) positions.push_back(i);
        }
        return positions;
    }

    std::vector<uint32_t> after_of_;
    std::vector<uint32_t> before_of_;
    size_t pairs_ = 0;
};

template <class RowId>
RowId row_at(const std::vector<RowId>& rows, uint32_t position) {
    return position != kUnpaired ? rows[position] : RowId{};
}

/// One graph's own nodes, by position.
struct Side {
    Side(const Trace& trace, GraphId graph) {
        if (!graph) return;
        nodes = trace.graphs[graph].nodes;
        order = dependency_order(trace, graph);
        inputs.resize(nodes.size());
        outputs.resize(nodes.size());
        for (const Edge& edge : trace.graphs[graph].edges) {
            inputs[trace.nodes[edge.to].index].push_back(trace.nodes[edge.from].index);
            outputs[trace.nodes[edge.from].index].push_back(trace.nodes[edge.to].index);
        }
        for (const NodeId node : nodes) {
            kind.push_back(static_cast<Key>(operation_of(trace, node).kind));
            work.push_back(work_key(trace, node));
            named.push_back(mix(work.back(), hash(operator_name(trace, trace.nodes[node].origin))));
            sized.push_back(mix(named.back(), size_key(trace, node)));
        }
    }

    /// Each node's key, mixed with those of everything before it, or after it.
    Keys with_history(Keys keys, bool forward) const {
        for (size_t i = 0; i < order.size(); ++i) {
            const uint32_t node = order[forward ? i : order.size() - 1 - i];
            Key around = 0;
            for (const uint32_t other : (forward ? inputs : outputs)[node]) around += keys[other];
            keys[node] = mix(keys[node], around);
        }
        return keys;
    }

    std::vector<NodeId> nodes;
    std::vector<uint32_t> order;
    std::vector<std::vector<uint32_t>> inputs;
    std::vector<std::vector<uint32_t>> outputs;
    Keys kind;
    Keys work;
    Keys named;
    Keys sized;
};

/// A node of the same kind that hangs from the same nodes has taken the old one's place.
void pair_replacements(const Side& before, const Side& after, Pairing& pairing) {
    std::unordered_map<Key, std::vector<uint32_t>> waiting;
    for (auto node = before.order.rbegin(); node != before.order.rend(); ++node) {
        if (pairing.after_of(*node) != kUnpaired) continue;
        Key place = 0;
        for (const uint32_t input : before.inputs[*node]) place += mix(input, 0);
        waiting[mix(place, before.kind[*node])].push_back(*node);
    }
    for (const uint32_t node : after.order) {
        if (pairing.before_of(node) != kUnpaired) continue;
        Key place = 0;
        for (const uint32_t input : after.inputs[node]) place += mix(pairing.before_of(input), 0);
        std::vector<uint32_t>& there = waiting[mix(place, after.kind[node])];
        if (there.empty()) continue;
        pairing.pair(there.back(), node);
        there.pop_back();
    }
}

Pairing pair_nodes(const Side& before, const Side& after) {
    Pairing pairing(before.nodes.size(), after.nodes.size());
    for (const auto keys : {&Side::sized, &Side::named, &Side::work}) {
        if (pairing.done()) break;
        std::array<Keys, 2> forward = {before.with_history(before.*keys, true),
                                       after.with_history(after.*keys, true)};
        const std::array<Keys, 2> backward = {before.with_history(before.*keys, false),
                                              after.with_history(after.*keys, false)};
        std::array<Keys, 2> both = forward;
        for (size_t side = 0; side < 2; ++side)
            std::ranges::transform(forward.at(side), backward.at(side), both.at(side).begin(), mix);
        pairing.by_key(both[0], both[1]);
        pairing.by_key(forward[0], forward[1]);
        pairing.by_key(backward[0], backward[1]);
        // Where only sizes differ, a sequence of equal sizes would pair nodes of different layers.
        if (keys != &Side::sized) pairing.by_sequence(before.*keys, after.*keys);
    }
    pair_replacements(before, after, pairing);
    pairing.by_key(before.named, after.named);
    return pairing;
}

void add_matches(const Trace& old_trace, GraphId old_graph, const Trace& new_trace, GraphId new_graph,
                 std::vector<Match<NodeId>>& matches) {
    const Side before(old_trace, old_graph);
    const Side after(new_trace, new_graph);
    pair_nodes(before, after).for_each([&](uint32_t old_node, uint32_t new_node) {
        const Match<NodeId> match{row_at(before.nodes, old_node), row_at(after.nodes, new_node)};
        matches.push_back(match);
        const auto body = [](const Trace& trace, NodeId node, size_t i) {
            return node && i < trace.nodes[node].bodies.size() ? trace.nodes[node].bodies[i] : GraphId{};
        };
        for (size_t i = 0; body(old_trace, match.before, i) || body(new_trace, match.after, i); ++i)
            add_matches(old_trace, body(old_trace, match.before, i), new_trace,
                        body(new_trace, match.after, i), matches);
    });
}

/// A trace's outermost graphs.
struct Outermost {
    explicit Outermost(const Trace& trace) : graphs(outermost_graphs(trace)) {
        for (const GraphId graph : graphs) {
            Keys& own = contents.emplace_back();
            Key sizes = 0;
            for (const NodeId node : all_nodes(trace, graph)) {
                own.push_back(work_key(trace, node));
                sizes += mix(own.back(), size_key(trace, node));
            }
            std::ranges::sort(own);
            work.push_back(std::accumulate(own.begin(), own.end(), Key{0}, mix));
            sized.push_back(mix(sizes, trace.graphs[graph].launches > 0 ? 1 : 0));
        }
    }

    std::vector<GraphId> graphs;
    std::vector<Keys> contents;  ///< Sorted.
    Keys work;
    Keys sized;
};

/// Pairs the graphs that have most work in common, then the rest in their order.
void pair_similar(const Outermost& before, const Outermost& after, Pairing& pairing) {
    constexpr size_t kMostCompared = 100;
    constexpr size_t kMostDilution = 10;  // A fifth of their nodes, on average.
    std::vector<uint32_t> old = pairing.unpaired_before();
    std::vector<uint32_t> fresh = pairing.unpaired_after();
    old.resize(std::min(old.size(), kMostCompared));
    fresh.resize(std::min(fresh.size(), kMostCompared));
    std::vector<std::tuple<double, uint32_t, uint32_t>> distances;
    Keys common;
    for (const uint32_t one : old) {
        for (const uint32_t other : fresh) {
            common.clear();
            std::ranges::set_intersection(before.contents[one], after.contents[other],
                                          std::back_inserter(common));
            const size_t all = before.contents[one].size() + after.contents[other].size();
            if (!common.empty() && common.size() * kMostDilution >= all)
                distances.emplace_back(-static_cast<double>(common.size()) / static_cast<double>(all), one,
                                       other);
        }
    }
    std::ranges::sort(distances);
    for (const auto& [distance, one, other] : distances) {
        if (pairing.after_of(one) == kUnpaired && pairing.before_of(other) == kUnpaired)
            pairing.pair(one, other);
    }
    if (pairing.unpaired_before().size() == pairing.unpaired_after().size())
        pairing.by_key(Keys(before.graphs.size()), Keys(after.graphs.size()));
}

}  // namespace

std::vector<Match<NodeId>> match_nodes(const Trace& before_trace, GraphId before, const Trace& after_trace,
                                       GraphId after) {
    std::vector<Match<NodeId>> matches;
    add_matches(before_trace, before, after_trace, after, matches);
    return matches;
}

std::vector<Match<GraphId>> match_graphs(const Trace& before, const Trace& after) {
    const Outermost old(before);
    const Outermost fresh(after);
    Pairing pairing(old.graphs.size(), fresh.graphs.size());
    pairing.by_key(old.sized, fresh.sized);
    pairing.by_key(old.work, fresh.work);
    pair_similar(old, fresh, pairing);
    std::vector<Match<GraphId>> matches;
    pairing.for_each([&](uint32_t one, uint32_t other) {
        matches.push_back({row_at(old.graphs, one), row_at(fresh.graphs, other)});
    });
    return matches;
}

}  // namespace graphlens::core
