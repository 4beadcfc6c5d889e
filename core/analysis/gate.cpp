#include "core/analysis/gate.hpp"

#include <algorithm>
#include <map>

#include "core/analysis/gpu_use.hpp"
#include "core/analysis/outcome.hpp"
#include "core/analysis/processes.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

BudgetResult at_most(const char* name, uint64_t limit, const std::vector<uint64_t>& counts,
                     const char* noun) {
    const uint64_t worst = counts.empty() ? 0 : std::ranges::max(counts);
    return {name, static_cast<double>(limit), static_cast<double>(worst), worst <= limit,
            fmt::format("{}, and the budget is at most {}", count_of(worst, noun), limit)};
}

BudgetResult graph_coverage(const Trace& trace, double limit) {
    const Timing timing = analyze_timing(trace);
    std::optional<double> worst;
    bool by_time = false;
    for (const GpuUse& use : gpu_use_by_process(trace, timing)) {
        const std::optional<double> share = use.share_in_graphs();
        if (!share || (worst && *worst <= *share)) continue;
        worst = share;
        by_time = use.by_time;
    }
    const double share = worst.value_or(0);
    return {"min-graph-coverage", limit, share, share >= limit,
            fmt::format("{:.2f}% of GPU {} in graphs, and the budget is at least {:g}%", share * 100,
                        by_time ? "time is" : "operations are", limit * 100)};
}

std::vector<BudgetResult> weigh_budgets(const Trace& trace, const Rules& rules) {
    if (trace.origin != Trace::Origin::recording && (rules.min_graph_coverage || rules.max_recaptures))
        throw InputError("graph coverage and recaptures are known only from a trace: record the program");
    std::vector<BudgetResult> budgets;
    if (rules.max_segments)
        budgets.push_back(at_most("max-segments", *rules.max_segments, count_segments(trace), "segment"));
    if (rules.min_graph_coverage) budgets.push_back(graph_coverage(trace, *rules.min_graph_coverage));
    if (rules.max_recaptures)
        budgets.push_back(
            at_most("max-recaptures", *rules.max_recaptures, count_recaptures(trace), "recapture"));
    return budgets;
}

}  // namespace

bool Judgement::passes(const Trace& trace) const {
    return std::ranges::all_of(budgets, &BudgetResult::met) && core::passes(trace, findings, fail_on);
}

Judgement judge(const Trace& trace, const Rules& rules) {
    Judgement judgement{.budgets = weigh_budgets(trace, rules), .fail_on = rules.fail_on};
    std::vector<bool> used(rules.suppressions.size());
    for (Finding& finding : run_checks(trace)) {
        const Suppression* first = nullptr;
        for (size_t i = 0; i < used.size(); ++i) {
            if (!rules.suppressions[i].matches(trace, finding)) continue;
            used[i] = true;
            if (first == nullptr) first = &rules.suppressions[i];
        }
        if (first != nullptr)
            judgement.suppressed.push_back({std::move(finding), *first});
        else
            judgement.findings.push_back(std::move(finding));
    }
    for (size_t i = 0; i < used.size(); ++i) {
        if (!used[i]) judgement.unused_suppressions.push_back(rules.suppressions[i]);
    }
    return judgement;
}

std::vector<uint64_t> count_recaptures(const Trace& trace) {
    // One loop may capture every segment of a model, so a named segment is a place of its own.
    using Place = std::pair<StackId, std::string_view>;
    const auto place = [&](const Graph& graph) {
        const ScopeId segment = enclosing(trace, graph.origin.scope, annotations::Category::graph_segment);
        return Place(graph.origin.stack, segment ? std::string_view(trace.scopes[segment].name) : "");
    };
    std::map<Place, Order> first_launches;
    // The launches of earlier parts of a recording are gone.
    for (const Executable& executable : trace.executables) {
        if (executable.instantiated.order < trace.resumed.order)
            first_launches.try_emplace(place(trace.graphs[executable.graph]), trace.resumed.order);
    }
    for (const Launch& launch : trace.launches)
        first_launches.try_emplace(place(trace.graphs[launch.graph]), launch.call.order);
    std::vector<uint64_t> counts(trace.processes.size());
    for (const Graph& graph : trace.graphs) {
        const auto launched = first_launches.find(place(graph));
        if (!graph.owner && graph.origin.thread && launched != first_launches.end() &&
            launched->second < graph.origin.order)
            ++counts[process_of(trace, graph.origin).index];
    }
    return counts;
}

}  // namespace graphlens::core
