#include "core/diff/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/analysis/outcome.hpp"
#include "core/model/graph_queries.hpp"

namespace graphlens::core {
namespace {

using Verdict = TimeChange::Verdict;

constexpr uint64_t kLeastRuns = 5;

/// Two processes that run the same program differ by this much, however steady each one is.
constexpr double kNoiseShare = 0.03;
constexpr Time kNoiseTime = 500;

/// If only one side has untraced runs, the traced ones of both are compared.
TimeChange compare_alike(const Times& before, const Times& before_traced, const Times& after,
                         const Times& after_traced) {
    const TimeChange best = compare_times(before, after);
    if (best.verdict != Verdict::unknown) return best;
    const TimeChange traced = compare_times(before_traced, after_traced);
    return traced.verdict != Verdict::unknown ? traced : best;
}

/// Where a graph was split or joined, says which graph a removed node is in now, or an added one was in.
void note_moves(const Trace& own, const Trace& other, bool removed, Diff& diff) {
    const auto name = [](const Trace& trace, NodeId id) {
        return std::pair(describe(trace, trace.operations[trace.nodes[id].operation]),
                         operator_name(trace, trace.nodes[id].origin));
    };
    std::multimap<std::pair<std::string, std::string>, uint32_t> elsewhere;
    for (const GraphDiff& graph : diff.graphs) {
        const GraphId lone = removed ? graph.graphs.after : graph.graphs.before;
        if (graph.graphs.both() || !lone) continue;
        for (const NodeId node : all_nodes(other, lone))
            elsewhere.emplace(name(other, node), other.graphs[lone].number);
    }
    for (GraphDiff& graph : diff.graphs) {
        for (NodeDiff& node : graph.nodes) {
            const NodeId lone = removed ? node.nodes.before : node.nodes.after;
            if (node.nodes.both() || !lone) continue;
            const auto [found, end] = elsewhere.equal_range(name(own, lone));
            if (found == end) continue;
            node.changes[0].words =
                fmt::format("moved {} graph {}", removed ? "to" : "here from", found->second);
            elsewhere.erase(found);
        }
    }
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
    constexpr std::array<std::string_view, 4> kNames = {"unknown", "same", "faster", "slower"};
    return kNames.at(static_cast<size_t>(verdict));
}

TimeChange compare_times(const Times& before, const Times& after) {
    TimeChange result{before, after};
    if (std::min(before.count, after.count) < kLeastRuns || before.traced != after.traced) return result;
    const Time noise =
        std::max(kNoiseTime, static_cast<Time>(kNoiseShare * static_cast<double>(before.median)));
    const bool apart = after.low > before.high || before.low > after.high;
    const Time change = after.median - before.median;
    result.verdict = !apart || std::abs(change) <= noise ? Verdict::same
                     : change > 0                        ? Verdict::slower
                                                         : Verdict::faster;
    return result;
}

bool GraphDiff::changed() const {
    return !graphs.both() || std::ranges::any_of(nodes, [](const NodeDiff& node) {
        return std::ranges::any_of(node.changes,
                                   [](const Change& change) { return change.kind != Change::Kind::opaque; });
    });
}

bool Diff::changed() const { return std::ranges::any_of(graphs, &GraphDiff::changed); }

bool Diff::times_compared() const {
    const auto compared = [](const TimeChange& time) { return time.verdict != Verdict::unknown; };
    return compared(round) || std::ranges::any_of(graphs, compared, &GraphDiff::time);
}

std::optional<std::string> diff_failure(const Trace& before, const Trace& after, const Diff& diff,
                                        const DiffRules& rules) {
    if (!rules.max_slowdown && !rules.fail_on_change) return std::nullopt;
    for (const Trace* trace : {&before, &after}) {
        if (!passes(*trace, {}, Severity::error))
            return fmt::format("the {} program failed, or too little of it was recorded",
                               trace == &after ? "second" : "first");
    }
    if (rules.fail_on_change && diff.changed()) return "a graph changed";
    if (!rules.max_slowdown) return std::nullopt;
    if (!diff.times_compared())
        return fmt::format(
            "the times cannot be compared: that takes {} runs on each side, timed in the same way",
            kLeastRuns);
    const auto too_slow = [&](const TimeChange& time) {
        return time.verdict == Verdict::slower && time.change() > *rules.max_slowdown;
    };
    const auto words = [&](const std::string& what, const TimeChange& time) {
        return fmt::format("{} is {:.1f}% slower, and at most {:g}% is allowed", what, time.change() * 100,
                           *rules.max_slowdown * 100);
    };
    if (too_slow(diff.round)) return words("a round", diff.round);
    // Where graphs were split or joined, each holds other work than before, and only the round tells.
    const bool regrouped =
        diff.round.verdict != Verdict::unknown &&
        std::ranges::any_of(diff.graphs, [](const GraphDiff& graph) { return !graph.graphs.both(); });
    for (const GraphDiff& graph : diff.graphs) {
        if (too_slow(graph.time) && !(regrouped && graph.changed()))
            return words(fmt::format("graph {}", after.graphs[graph.graphs.after].number), graph.time);
    }
    return std::nullopt;
}

GraphDiff diff_graphs(const Trace& before_trace, const Timing& before_timing, const Trace& after_trace,
                      const Timing& after_timing, Match<GraphId> graphs) {
    GraphDiff diff{graphs};
    const auto times = [](const std::vector<Times>& rows, auto id) { return id ? rows[id.index] : Times{}; };
    diff.time = compare_alike(
        times(before_timing.graphs, graphs.before), times(before_timing.traced_graphs, graphs.before),
        times(after_timing.graphs, graphs.after), times(after_timing.traced_graphs, graphs.after));
    if (graphs.both()) diff.nodes = diff_nodes(before_trace, graphs.before, after_trace, graphs.after);
    for (const NodeDiff& node : diff.nodes)
        diff.node_times.push_back(compare_times(times(before_timing.nodes, node.nodes.before),
                                                times(after_timing.nodes, node.nodes.after)));
    return diff;
}

Diff diff_traces(const Trace& before, const Trace& after) {
    const Analysis old = analyze(before);
    const Analysis fresh = analyze(after);
    const Round old_round = slowest_round(old.rounds);
    const Round new_round = slowest_round(fresh.rounds);
    Diff diff{.round = compare_alike(old_round.times, old_round.traced, new_round.times, new_round.traced),
              .share_in_graphs = {old.gpu.share_in_graphs(), fresh.gpu.share_in_graphs()},
              .segments = std::pair(before.segments.size(), after.segments.size())};
    for (const Match<GraphId>& match : match_graphs(before, after))
        diff.graphs.push_back(diff_graphs(before, old.timing, after, fresh.timing, match));
    note_moves(before, after, true, diff);
    note_moves(after, before, false, diff);
    return diff;
}

}  // namespace graphlens::core
