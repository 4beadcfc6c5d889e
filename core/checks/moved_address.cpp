#include <map>
#include <set>

#include "core/checks/check.hpp"
#include "core/checks/support/access.hpp"

namespace graphlens::core::checks {
namespace {

/// A call that allocated or filled a buffer.
struct Supply {
    BufferId buffer;
    Call call;
    bool fills = false;
};

class Search {
public:
    Search(const Trace& trace, const Facts& facts) : trace_(trace), facts_(facts) {
        for (const Node& node : trace.nodes) {
            const Operation& operation = trace.operations[node.operation];
            for (const Use& use : operation.uses) {
                if (access_of(trace, operation, use) == Access::writes) fed_by_a_graph_.insert(use.buffer);
            }
        }
        for (const BufferId id : trace.buffers.ids()) {
            if (facts.in_a_graph(id) || on_host(trace, id) || saves_a_result(id)) continue;
            for (const Supply& supply : supplies_of(id)) strays_[key_of(supply)].push_back(supply);
        }
        for (auto& [key, supplies] : strays_)
            std::ranges::sort(supplies, {}, [](const Supply& supply) { return supply.call.order; });
    }

    void examine(const Executable& executable, Findings& findings) const {
        std::set<BufferId> seen;
        for (const Binding& binding : executable.bindings) {
            if (!binding.operation) continue;
            for (const Use& use : trace_.operations[binding.operation].uses) {
                const Buffer& buffer = trace_.buffers[use.buffer];
                if (buffer.capture || fed_by_a_graph_.contains(use.buffer) || !seen.insert(use.buffer).second)
                    continue;
                examine(executable, binding, use, findings);
            }
        }
    }

private:
    using Key = std::tuple<ProcessId, Site, uint64_t, bool>;

    Key key_of(const Supply& supply) const {
        const Buffer& buffer = trace_.buffers[supply.buffer];
        return {buffer.process, facts_.site(supply.call), buffer.bytes, supply.fills};
    }

    /// Fills first: they name the better line.
    std::vector<Supply> supplies_of(BufferId buffer) const {
        std::vector<Supply> supplies;
        for (const WorkId id : facts_.work_on(buffer)) {
            const Operation& operation = trace_.operations[trace_.work[id].operation];
            const auto fills = [&](const Use& use) {
                return use.buffer == buffer && access_of(trace_, operation, use) == Access::writes;
            };
            if (std::ranges::any_of(operation.uses, fills))
                supplies.push_back({buffer, trace_.work[id].call, true});
        }
        if (trace_.buffers[buffer].allocated.stack && !facts_.work_on(buffer).empty())
            supplies.push_back({buffer, trace_.buffers[buffer].allocated});
        return supplies;
    }

    /// Whether it ever meets a graph's buffer in eager work, as a staging copy or a saved output does.
    bool saves_a_result(BufferId buffer) const {
        return std::ranges::any_of(facts_.work_on(buffer), [&](WorkId id) {
            const Operation& operation = trace_.operations[trace_.work[id].operation];
            return operation.kind == NodeKind::copy &&
                   std::ranges::any_of(operation.uses, [&](const Use& use) {
                       return facts_.in_a_graph(use.buffer) && !on_host(trace_, use.buffer);
                   });
        });
    }

    bool touched_between(BufferId buffer, Order after, Order before) const {
        const auto work = facts_.work_on(buffer);
        const auto next =
            std::ranges::upper_bound(work, after, {}, [&](WorkId id) { return trace_.work[id].call.order; });
        return next != work.end() && trace_.work[*next].call.order < before;
    }

    /// Whether nothing but the lines that supply it ever uses the buffer.
    bool is_orphan(const Supply& supply) const {
        return std::ranges::all_of(facts_.work_on(supply.buffer), [&](WorkId id) {
            const Call& call = trace_.work[id].call;
            return facts_.site(call) == facts_.site(supply.call) || call.order < supply.call.order;
        });
    }

    void examine(const Executable& executable, const Binding& binding, const Use& use,
                 Findings& findings) const {
        const Buffer& held = trace_.buffers[use.buffer];
        const Order until = std::min(binding.until, held.freed ? held.freed.order : kNever);
        std::set<Key> tried;
        for (const Supply& own : supplies_of(use.buffer)) {
            const auto strays = strays_.find(key_of(own));
            if (strays == strays_.end() || !tried.insert(strays->first).second) continue;
            std::vector<std::pair<Supply, LaunchId>> missed;
            for (const Supply& stray :
                 rows_between(strays->second, std::max(binding.from, own.call.order), until)) {
                const auto later = launches_between(trace_, executable, stray.call.order, until);
                if (later.empty() || (!missed.empty() && missed.back().second == later[0])) continue;
                const auto earlier = launches_between(trace_, executable, 0, stray.call.order);
                const Order since =
                    earlier.empty() ? binding.from : trace_.launches[earlier.back()].call.order;
                const Order launched = trace_.launches[later[0]].call.order;
                if (trace_.buffers[stray.buffer].live_at(launched) &&
                    !touched_between(use.buffer, since, launched))
                    missed.emplace_back(stray, later[0]);
            }
            if (missed.size() < 2 && (missed.empty() || !is_orphan(missed[0].first))) continue;
            findings.push_back(describe_move(binding, use, own, missed[0].first,
                                             launch_evidence(trace_, missed[0].second, missed.size())));
            return;
        }
    }

    Finding describe_move(const Binding& binding, const Use& use, const Supply& own, const Supply& stray,
                          Evidence launch) const {
        const GraphId graph = top_graph(trace_, trace_.nodes[binding.node].graph);
        const char* verb = stray.fills ? "fills" : "allocates";
        return {
            .severity = Severity::warning,
            .message = fmt::format("the line that supplied an input of {} now {} another buffer, which no "
                                   "graph uses, while the graph reads "
                                   "the old one unchanged",
                                   graph_name(trace_, graph), verb),
            .fix = dialect_of(trace_, stray.call) == Dialect::cuda
                       ? "copy new data into the captured buffer, keep one graph for each buffer, or patch "
                         "the node before the launch"
                       : "write new data into the captured tensor in place, as with static.copy_(batch), or "
                         "keep one graph for each tensor",
            .evidence = {{"move", fmt::format("now {} {}", verb, buffer_name(trace_.buffers[stray.buffer])),
                          stray.call},
                         {"original", "earlier it supplied " + buffer_name(trace_.buffers[use.buffer]),
                          own.call},
                         node_evidence(trace_, binding, &use),
                         std::move(launch)},
            .graph = graph,
            .nodes = {binding.node},
            .buffers = {use.buffer, stray.buffer}};
    }

    const Trace& trace_;
    const Facts& facts_;
    std::set<BufferId> fed_by_a_graph_;
    std::map<Key, std::vector<Supply>> strays_;  ///< Supplies of buffers that no graph uses.
};

}  // namespace

Findings moved_address(const Trace& trace, const Facts& facts) {
    Findings findings;
    if (trace.launches.empty()) return findings;
    const Search search(trace, facts);
    for (const Executable& executable : trace.executables) {
        if (!executable.launches.empty()) search.examine(executable, findings);
    }
    return findings;
}

}  // namespace graphlens::core::checks
