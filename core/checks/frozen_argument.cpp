#include <map>
#include <set>
#include <utility>

#include "core/checks/check.hpp"
#include "core/checks/support/drift.hpp"

namespace graphlens::core::checks {
namespace {

/// What ties a node to its runs in the warm-up: its kernel, its line, and a buffer that outlives both.
struct Key {
    KernelId kernel;  ///< None for a copy.
    /// Empty when the capturing function launches it, since the warm-up's line is another.
    std::string place;

    BufferId anchor;

    auto operator<=>(const Key&) const = default;
};

bool can_drift(const Operation& operation) { return operation.kernel || operation.kind == NodeKind::copy; }

class Search {
public:
    explicit Search(const Trace& trace) : trace_(trace) {
        for (const Work& work : trace.work) {
            const Operation& operation = trace.operations[work.operation];
            if (can_drift(operation)) runs_[operation.kernel].push_back(&work);
        }
        for (const Node& node : trace.nodes) {
            const Operation& operation = trace.operations[node.operation];
            if (was_warmed_up(operation))
                nodes_[{operation.kernel, shown_frame(trace, node.origin)}].push_back(&node);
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
            if (!was_warmed_up(operation)) continue;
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
    bool was_warmed_up(const Operation& operation) const {
        return can_drift(operation) && runs_.contains(operation.kernel);
    }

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
        std::set<KernelId> kernels;
        for (const auto& [key, bindings] : groups) kernels.insert(key.kernel);
        for (const KernelId kernel : kernels) {
            const std::vector<const Work*>& runs = runs_[kernel];
            const auto end =
                std::ranges::lower_bound(runs, before, {}, [](const Work* work) { return work->call.order; });
            for (auto next = end; next != runs.begin() && end - next < kMostRuns;) {
                const Work& work = **--next;
                Key key{kernel, place_of(trace_, work.call),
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
            if (drifts.empty() || has_sibling(trace_.nodes[nodes[i]->node], drifts[0]) ||
                is_scratch(executable, drifts[0]))
                continue;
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

    /// An arena that does not announce its blocks hands out moving addresses, which pass from node to node.
    bool is_scratch(const Executable& executable, const Drift& drift) const {
        if (drift.slice == nullptr || is_block(trace_.buffers[drift.slice->buffer].kind)) return false;
        const auto holds_it = [&](const Binding& binding) {
            return binding.operation && std::ranges::count(trace_.operations[binding.operation].uses,
                                                           drift.slice->address, &Use::address) > 0;
        };
        return std::ranges::count_if(executable.bindings, holds_it) > 1;
    }

    std::string subject_of(const Drift& drift, const Operation& operation) const {
        if (drift.kind == Drift::Kind::grid) return "the grid size";
        if (drift.kind == Drift::Kind::argument) return argument_name(trace_, operation, drift.position);
        if (operation.kernel)
            return "the byte offset in " + argument_name(trace_, operation, drift.slice->position);
        return drift.slice->role == Use::Role::source ? "the source offset" : "the destination offset";
    }

    static const char* fix_for(const Drift& drift, Dialect dialect) {
        if (drift.kind == Drift::Kind::grid)
            return "launch the largest grid and have the kernel read its length from device memory, or keep "
                   "one graph for each size";
        if (dialect != Dialect::pytorch)
            return "keep the value in device memory and pass a pointer to it, or patch the node before each "
                   "launch";
        return drift.kind == Drift::Kind::slice
                   ? "keep the position in a GPU tensor, and index with index_copy_ or index_select"
                   : "keep the value in a GPU tensor and update that in place before each replay, as "
                     "capturable=True does for an optimizer";
    }

    Finding describe_drift(const Executable& executable, const Binding& binding, const Drift& drift,
                           const std::vector<const Operation*>& series, const Work& warm_up) const {
        const Operation& captured = *series.back();
        std::string values;
        for (size_t i = 0; i + 1 < series.size(); ++i)
            values += (i > 0 ? ", " : "") + drift.value(*series[i]);
        return {.severity = Severity::warning,
                .message = fmt::format("{} of {} changed on every warm-up run ({}), and is fixed at {} in {}",
                                       subject_of(drift, captured), describe(trace_, captured), values,
                                       drift.value(captured), graph_name(trace_, executable.graph)),
                .fix = fix_for(drift, dialect_of(trace_, warm_up.call)),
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
