#include "core/analysis/processes.hpp"

#include <algorithm>

#include "core/model/stack_queries.hpp"

namespace graphlens::core {

std::vector<ProcessTimes> rank_processes(const Trace& trace, const Analysis& analysis, const Focus& focus) {
    const std::vector<GpuUse> uses = trace.processes.size() == 1
                                         ? std::vector{analysis.gpu}
                                         : gpu_use_by_process(trace, analysis.timing, focus);
    std::vector<ProcessTimes> rows;
    for (const ProcessId id : trace.processes.ids()) {
        const auto round = std::ranges::find(analysis.rounds, id, &Round::process);
        const bool has_round = round != analysis.rounds.end();
        if (has_round || uses[id.index].share_in_graphs())
            rows.push_back({id, has_round ? round->times : Times{}, uses[id.index]});
    }
    std::ranges::stable_sort(rows, std::greater{}, [](const ProcessTimes& row) {
        return std::pair(row.round.median, row.gpu.in_graphs + row.gpu.eager);
    });
    return rows;
}

std::vector<ProcessId> segment_processes(const Trace& trace) {
    std::vector<ProcessId> processes(trace.segments.size());
    const auto claim = [&](const auto& work) {
        if (work.segment) processes[work.segment.index] = process_of(trace, work.call);
    };
    std::ranges::for_each(trace.launches, claim);
    std::ranges::for_each(trace.work, claim);
    // A named segment may run on the host alone, and then only the ranges of its steps tell.
    std::vector<ProcessId> of_scope(trace.scopes.size());
    for (const Range& range : trace.ranges) of_scope[range.scope.index] = trace.threads[range.thread].process;
    for (const SegmentId id : trace.segments.ids()) {
        const std::vector<EagerStep>& steps = trace.segments[id].steps;
        if (!processes[id.index] && !steps.empty() && steps[0].scope)
            processes[id.index] = of_scope[steps[0].scope.index];
    }
    return processes;
}

std::vector<uint64_t> count_segments(const Trace& trace) {
    if (trace.processes.size() <= 1) return {trace.segments.size()};
    std::vector<uint64_t> counts(trace.processes.size());
    for (const ProcessId process : segment_processes(trace)) {
        if (process) ++counts[process.index];
    }
    return counts;
}

}  // namespace graphlens::core
