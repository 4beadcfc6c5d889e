#include "core/checks/support/facts.hpp"

#include <fmt/core.h>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core::checks {
namespace {

Site extend(Site callers, const Frame& frame) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15U;
    const Site own = std::hash<std::string>{}(frame.line != 0 ? frame.file : frame.binary) +
                     (frame.line != 0 ? frame.line : frame.offset);
    return (((callers * kOdd) ^ (callers >> 29U)) + own) * kOdd;
}

/// A stack with none of the program's own frames is told apart by all of its frames.
std::vector<Site> sites_of(const Trace& trace) {
    std::vector<Site> sites;
    std::vector<bool> has_own_frame;
    for (const Stack& stack : trace.stacks) {
        const bool own = trace.frames[stack.frame].owner != Owner::platform;
        const bool own_caller = stack.caller && has_own_frame[stack.caller.index];
        const Site callers = stack.caller && (own_caller || !own) ? sites[stack.caller.index] : 0;
        sites.push_back(own || !own_caller ? extend(callers, trace.frames[stack.frame]) : callers);
        has_own_frame.push_back(own || own_caller);
    }
    return sites;
}

std::vector<Time> graph_use_of(const Trace& trace) {
    std::vector<GpuSpan> spans(trace.processes.size());
    for (const Launch& launch : trace.launches) {
        const Executable& executable = trace.executables[launch.executable];
        spans[process_of(trace, launch.call).index].cover(
            {std::max(executable.instantiated.start, trace.resumed.start),
             std::max(launch.call.end, launch.gpu.end)});
    }
    std::vector<Time> durations(spans.size());
    std::ranges::transform(spans, durations.begin(), &GpuSpan::duration);
    return durations;
}

}  // namespace

Facts::Facts(const Trace& trace)
    : breakages(find_breakages(trace)),
      stale_uses(find_stale_uses(trace)),
      unordered(find_unordered(trace)),
      sites_(sites_of(trace)),
      work_on_(trace.buffers.size()),
      in_a_graph_(trace.buffers.size()),
      graph_use_(graph_use_of(trace)) {
    for (const WorkId id : trace.work.ids()) {
        for (const Use& use : trace.operations[trace.work[id].operation].uses) {
            std::vector<WorkId>& work = work_on_[use.buffer.index];
            if (work.empty() || work.back() != id) work.push_back(id);
        }
    }
    const auto hold = [&](OperationId operation) {
        for (const Use& use : trace.operations[operation].uses) in_a_graph_[use.buffer.index] = true;
    };
    for (const Node& node : trace.nodes) hold(node.operation);
    for (const Executable& executable : trace.executables) {
        for (const Binding& binding : executable.bindings) {
            if (binding.patch && binding.operation) hold(binding.operation);
        }
    }
}

Severity Facts::cost_severity(ProcessId process, Time wasted) const {
    constexpr Time kLeastLoss = 10'000'000;
    const Time use = graph_use_[process.index];
    return use > 0 && wasted >= kLeastLoss && wasted >= use / 4 ? Severity::warning : Severity::note;
}

std::string Facts::share_of_run(ProcessId process, Time wasted) const {
    const auto use = static_cast<double>(std::max({graph_use_[process.index], wasted, Time{1}}));
    return fmt::format("{:.0f}% of the time in which graphs are used",
                       100 * static_cast<double>(wasted) / use);
}

std::span<const LaunchId> launches_between(const Trace& trace, const Executable& executable, Order after,
                                           Order before) {
    const auto order = [&](LaunchId launch) { return trace.launches[launch].call.order; };
    const auto first = std::ranges::upper_bound(executable.launches, after, {}, order);
    return {first, std::ranges::lower_bound(first, executable.launches.end(), before, {}, order)};
}

bool succeeded(const Capture& capture) { return capture.end && capture.end_status == 0 && capture.graph; }

std::vector<const Work*> work_beside(const Trace& trace, const Capture& capture) {
    std::vector<const Work*> beside;
    for (const Work& work : rows_between(trace.work, capture.begin.order, capture.end.order)) {
        if (capture.involves(work.call.thread)) beside.push_back(&work);
    }
    return beside;
}

size_t count_work(const Trace& trace, GraphId graph) {
    return static_cast<size_t>(std::ranges::count_if(all_nodes(trace, graph), [&](NodeId node) {
        const NodeKind kind = trace.operations[trace.nodes[node].operation].kind;
        return kind != NodeKind::empty && kind != NodeKind::child_graph;
    }));
}

}  // namespace graphlens::core::checks
