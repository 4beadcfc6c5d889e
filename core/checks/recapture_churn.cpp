#include <map>
#include <ranges>

#include "core/checks/check.hpp"
#include "core/checks/support/difference.hpp"

namespace graphlens::core::checks {
namespace {

constexpr size_t kLeastRebuilds = 8;
constexpr size_t kMostLaunchesEach = 3;

using Series = std::vector<const Executable*>;

/// It starts with the wait that a framework makes from the same line, before it clears its caches.
Time capture_cost(const Trace& trace, const Facts& facts, GraphId graph) {
    if (!trace.graphs[graph].capture) return 0;
    const Capture& capture = trace.captures[trace.graphs[graph].capture];
    Time start = capture.begin.start;
    for (const Sync& sync : std::views::reverse(rows_between(trace.syncs, 0, capture.begin.order))) {
        if (sync.call.thread != capture.begin.thread || facts.site(sync.call) != facts.site(capture.begin))
            break;
        start = sync.call.end;
        if (contains_any(api_of(trace, sync.call), {"Synchronize"})) break;
    }
    return std::max<Time>(capture.end.end - start, 0);
}

/// The first launch uploads the graph.
Time building_cost(const Trace& trace, const Facts& facts, const Executable& executable) {
    Time cost = capture_cost(trace, facts, executable.graph);
    for (const Call& call :
         {executable.instantiated, trace.launches[executable.launches[0]].call, executable.destroyed})
        cost += call.end - call.start;
    return cost;
}

/// Those that were launched a few times, and never again once the next was built. Graphs that are built at
/// start-up and tried once look the same, but are kept, and launches follow the last of them.
Series discarded(const Trace& trace, const Series& series) {
    const Order last_built = series.back()->instantiated.order;
    size_t launches_after = 0;
    for (const Executable* executable : series)
        launches_after += launches_between(trace, *executable, last_built, kNever).size();
    Series found;
    for (size_t i = 0; i + 1 < series.size(); ++i) {
        const Executable& executable = *series[i];
        if (executable.launches.empty() || executable.launches.size() > kMostLaunchesEach) continue;
        const bool superseded =
            launches_between(trace, executable, series[i + 1]->instantiated.order, kNever).empty();
        const bool destroyed = executable.destroyed && executable.destroyed.order < last_built;
        if (destroyed || (superseded && launches_after <= kMostLaunchesEach)) found.push_back(&executable);
    }
    return found;
}

void add_difference(const Trace& trace, GraphId from, GraphId to, Finding& finding) {
    const Difference difference = first_difference(trace, from, to);
    if (difference.words.empty()) {
        finding.message += ". One graph is the same as the next";
        finding.fix = "instantiate the graph once and launch it again";
        return;
    }
    const Call& call = difference.node ? trace.nodes[difference.node].origin : trace.graphs[to].origin;
    finding.evidence.push_back({"difference", "from one graph to the next, " + difference.words, call});
    if (difference.node) finding.nodes = {difference.node};
}

}  // namespace

Findings recapture_churn(const Trace& trace, const Facts& facts) {
    std::map<std::pair<ProcessId, Site>, Series> by_site;
    for (const Executable& executable : trace.executables) {
        by_site[{process_of(trace, executable.instantiated), facts.site(executable.instantiated)}].push_back(
            &executable);
    }
    Findings findings;
    for (const auto& [key, series] : by_site) {
        const Series wasted = discarded(trace, series);
        if (wasted.size() < kLeastRebuilds || wasted.size() < series.size() / 2) continue;
        Time cost = 0;
        size_t launches = 0;
        for (const Executable* executable : series) launches += executable->launches.size();
        for (const Executable* executable : wasted) cost += building_cost(trace, facts, *executable);
        const Executable& sample = *wasted[1];
        Finding finding{.severity = facts.cost_severity(key.first, cost),
                        .message = fmt::format("{} graphs were built for {}, which took {}: {}",
                                               series.size(), count_of(launches, "launch"),
                                               duration_text(cost), facts.share_of_run(key.first, cost)),
                        .fix = dialect_of(trace, sample.instantiated) == Dialect::pytorch
                                   ? "pad inputs to a few fixed shapes and keep one graph for each, with "
                                     "changing values in tensors"
                                   : "keep one executable graph and change it with cudaGraphExecUpdate or "
                                     "node patches, or move what changes into device memory",
                        .evidence = {{"instantiation", "instantiated here", sample.instantiated},
                                     launch_evidence(trace, sample.launches[0], 1)},
                        .graph = sample.graph};
        add_difference(trace, wasted[0]->graph, sample.graph, finding);
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace graphlens::core::checks
