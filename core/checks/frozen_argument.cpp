#include <map>
#include <set>
#include <utility>

#include "core/checks/check.hpp"
#include "core/checks/support/drift.hpp"

namespace graphlens::core::checks {
namespace {

/// What ties a node to its runs in the warm-up: its kernel, its line, and a buffer that outlives both.
struct Key {
    KernelId kernel;
    std::string
        place;  ///< Empty when the capturing function launches it, since the warm-up's line is another.
    BufferId anchor;

    auto operator<=>(const Key&) const = default;
};

class Search {
public:
    explicit Search(const Trace& trace) : trace_(trace) {
        for (const Work& work : trace.work) {
            if (const KernelId kernel = trace.operations[work.operation].kernel)
                runs_[kernel].push_back(&work);
        }
        for (const Node& node : trace.nodes) {
            const KernelId kernel = trace.operations[node.operation].kernel;
            if (runs_.contains(kernel)) nodes_[{kernel, shown_frame(trace, node.origin)}].push_back(&node);
        }
    }

    void examine(const Executable& executable, Findings& findings) {
        const Graph& graph = trace_.graphs[executable.graph];
        if (!graph.capture || executable.launches.size() < 2) return;
        const Call& begin = trace_.captures[graph.capture].begin;
        std::set<BufferId> lasting;
        for (const NodeId node : all_nodes(trace_, executable.graph)) {
            for (const Use& use : trace_.operations[trace_.nodes[node].operation].uses) {
                if (trace_.buffers[use.buffer].allocated.order < begin.order) lasting.insert(use.buffer);
            }
        }
        std::map<Key, std::vector<const Binding*>> groups;
        for (const Binding& binding : executable.bindings) {
            if (binding.from != executable.instantiated.order) break;
            const Operation& operation = trace_.operations[binding.operation];
            if (!runs_.contains(operation.kernel)) continue;
            const Call& origin = trace_.nodes[binding.node].origin;
            const bool direct =
                std::ranges::count(frames_below(trace_, origin, begin), shown_frame(trace_, origin)) == 0;
            groups[{operation.kernel, direct ? "" : place_of(trace_, origin), anchor_of(operation, lasting)}]
                .push_back(&binding);
        }
        for (const auto& [key, runs] : warm_ups(groups, lasting, begin.order))
            compare(executable, groups[key], runs, findings);
        for (const auto& [key, bindings] : groups) last_captured_[key] = begin.order;
    }

private:
    static BufferId anchor_of(const Operation& operation, const std::set<BufferId>& lasting) {
        const auto use = std::ranges::find_if(operation.uses,
                                              [&](const Use& next) { return lasting.contains(next.buffer); });
        return use != operation.uses.end() ? use->buffer : BufferId{};
    }

    /// Latest first, back to the previous capture of the same work.
    std::map<Key, std::vector<const Work*>> warm_ups(const std::map<Key, std::vector<const Binding*>>& groups,
                                                     const std::set<BufferId>& lasting, Order before) {
        constexpr ptrdiff_t kMostRuns = 2000;
        std::map<Key, std::vector<const Work*>> found;
        KernelId previous;
        for (const auto& group : groups) {
            if (std::exchange(previous, group.first.kernel) == group.first.kernel) continue;
            const std::vector<const Work*>& runs = runs_[previous];
            const auto end =
                std::ranges::lower_bound(runs, before, {}, [](const Work* work) { return work->call.order; });
            for (auto next = end; next != runs.begin() && end - next < kMostRuns;) {
                const Work& work = **--next;
                Key key{previous, place_of(trace_, work.call),
                        anchor_of(trace_.operations[work.operation], lasting)};
                if (!groups.contains(key)) key.place.clear();
                if (groups.contains(key) && (key.anchor || !key.place.empty()) &&
                    work.call.order > last_captured_[key])
                    found[key].push_back(&work);
            }
        }
        return found;
    }

    /// A step launches the kernel once for each of `nodes`, so every such number of runs is the same node.
    void compare(const Executable& executable, const std::vector<const Binding*>& nodes,
                 const std::vector<const Work*>& runs, Findings& findings) {
        constexpr size_t kMostSteps = 6;
        const size_t steps = std::min(runs.size() / nodes.size(), kMostSteps);
        for (size_t i = 0; i < nodes.size() && steps >= 2; ++i) {
            if (nodes[i]->until != kNever) continue;
            std::vector<const Operation*> series;
            const size_t latest = nodes.size() - 1 - i;
            for (size_t step = steps; step-- > 0;)
                series.push_back(&trace_.operations[runs[latest + (step * nodes.size())]->operation]);
            series.push_back(&trace_.operations[nodes[i]->operation]);
            const std::vector<Drift> drifts = find_drifts(trace_, series);
            if (drifts.empty() || has_sibling(trace_.nodes[nodes[i]->node], drifts[0])) continue;
            findings.push_back(describe_drift(executable, *nodes[i], drifts[0], series, *runs[latest]));
        }
    }

    /// Whether another graph was captured from the same line for another value.
    bool has_sibling(const Node& node, const Drift& drift) {
        const Operation& own = trace_.operations[node.operation];
        return std::ranges::any_of(
            nodes_[{own.kernel, shown_frame(trace_, node.origin)}], [&](const Node* other) {
                return other->graph != node.graph &&
                       drift.bits(trace_.operations[other->operation]) != drift.bits(own);
            });
    }

    Finding describe_drift(const Executable& executable, const Binding& binding, const Drift& drift,
                           const std::vector<const Operation*>& series, const Work& warm_up) const {
        const Operation& captured = *series.back();
        std::string values;
        for (size_t i = 0; i + 1 < series.size(); ++i)
            values += (i > 0 ? ", " : "") + drift.value(*series[i]);
        const std::string what =
            drift.in_grid ? "the grid size" : argument_name(trace_, captured, drift.position);
        return {.severity = Severity::warning,
                .message = fmt::format("{} of {} changed on every warm-up run ({}), and is fixed at {} in {}",
                                       what, describe(trace_, captured), values, drift.value(captured),
                                       graph_name(trace_, executable.graph)),
                .fix = drift.in_grid ? "launch the largest grid and have the kernel read its length from "
                                       "device memory, or keep one graph for each size"
                       : dialect_of(trace_, warm_up.call) == Dialect::pytorch
                           ? "keep the value in a GPU tensor and update that in place before each replay, as "
                             "capturable=True does for an optimizer"
                           : "keep the value in device memory and pass a pointer to it, or patch the node "
                             "before each launch",
                .evidence = {node_evidence(trace_, binding, nullptr),
                             {"warm-up", "its last warm-up run", warm_up.call},
                             launch_evidence(trace_, executable.launches[0], executable.launches.size())},
                .graph = executable.graph,
                .nodes = {binding.node}};
    }

    const Trace& trace_;
    std::map<KernelId, std::vector<const Work*>> runs_;
    std::map<std::pair<KernelId, FrameId>, std::vector<const Node*>> nodes_;
    std::map<Key, Order> last_captured_;
};

}  // namespace

Findings frozen_argument(const Trace& trace, const Facts& /*facts*/) {
    Findings findings;
    Search search(trace);
    for (const Executable& executable : trace.executables) search.examine(executable, findings);
    return findings;
}

}  // namespace graphlens::core::checks
