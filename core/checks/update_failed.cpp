#include <array>
#include <map>

#include "core/checks/check.hpp"
#include "core/checks/support/difference.hpp"

namespace graphlens::core::checks {
namespace {

/// By CUgraphExecUpdateResult.
const char* reason_of(int result) {
    constexpr std::array kReasons = {"its topology changed",
                                     "a node's type changed",
                                     "a kernel node's function changed",
                                     "a node's parameters changed in a way that is not supported",
                                     "a node cannot be updated",
                                     "a kernel node's function changed in a way that is not supported",
                                     "a node's attributes changed"};
    constexpr int kFirst = 2;
    return result >= kFirst && result < kFirst + std::ssize(kReasons) ? kReasons.at(result - kFirst)
                                                                      : "the driver refused it";
}

/// For each thread, when it instantiated a graph or updated one.
std::map<ThreadId, std::vector<Order>> rebuilds_of(const Trace& trace) {
    std::map<ThreadId, std::vector<Order>> rebuilds;
    for (const Executable& executable : trace.executables)
        rebuilds[executable.instantiated.thread].push_back(executable.instantiated.order);
    for (const Update& update : trace.updates) {
        if (update.result == 0) rebuilds[update.call.thread].push_back(update.call.order);
    }
    for (auto& [thread, orders] : rebuilds) std::ranges::sort(orders);
    return rebuilds;
}

}  // namespace

Findings update_failed(const Trace& trace, const Facts& /*facts*/) {
    Findings findings;
    auto rebuilds = rebuilds_of(trace);
    for (const Update& update : trace.updates) {
        if (update.result == 0) continue;
        const std::vector<Order>& orders = rebuilds[update.call.thread];
        const auto rebuilt = std::ranges::upper_bound(orders, update.call.order);
        const auto stale = launches_between(trace, trace.executables[update.executable], update.call.order,
                                            rebuilt != orders.end() ? *rebuilt : kNever);
        const bool handled = rebuilt != orders.end() && stale.empty();
        const Difference difference = first_difference(trace, update.from, update.to);
        const char* outcome = handled         ? ". The program built it again"
                              : stale.empty() ? ""
                                              : ". Its old contents were launched";
        Finding finding{
            .severity = handled ? Severity::note : Severity::warning,
            .message = fmt::format("{} could not be updated from {}: {}{}", graph_name(trace, update.from),
                                   graph_name(trace, update.to), reason_of(update.result), outcome),
            .fix = handled ? "if this happens often, keep one executable graph for each topology"
                           : "check the update's status and instantiate the new graph when it fails, or keep "
                             "the topology fixed and "
                             "switch nodes off with cudaGraphNodeSetEnabled",
            .evidence = {{"update", "the update failed here", update.call}},
            .graph = update.to};
        const bool own_culprit =
            update.culprit && trace.graphs[update.from].nodes.size() == trace.graphs[update.to].nodes.size();
        if (const NodeId node = own_culprit ? update.culprit : difference.node) {
            finding.evidence.push_back(node_evidence(trace, node));
            if (node == difference.node) finding.evidence.back().label = difference.words;
            finding.nodes = {node};
        } else if (!difference.words.empty()) {
            finding.evidence.push_back({"capture", difference.words, trace.graphs[update.to].origin});
        }
        if (!stale.empty()) finding.evidence.push_back(launch_evidence(trace, stale[0], stale.size()));
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace graphlens::core::checks
