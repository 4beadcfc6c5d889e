#include "core/analysis/gpu_use.hpp"

#include <algorithm>

#include "core/analysis/timing_runs.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

struct Busy {
    GpuSpan span;
    const Call* call;
    const Launch* launch = nullptr;
    bool ends_set_up = false;
};

/// One process's work.
struct Timeline {
    GpuUse use;
    Order set_up_ends = kNever;
    std::vector<Busy> timed;
    std::vector<std::pair<Order, Time>> untimed;  ///< With the estimate of each.

    void add(const Busy& busy, Time estimate) {
        if (busy.span)
            timed.push_back(busy);
        else
            untimed.emplace_back(busy.call->order, estimate);
    }
};

void keep_if_long(std::vector<IdleGap>& longest, GpuSpan span, const Call& next) {
    if (longest.size() == kMostIdleGaps && span.duration() <= longest.back().span.duration()) return;
    const auto place = std::ranges::upper_bound(longest, span.duration(), std::greater{},
                                                [](const IdleGap& gap) { return gap.span.duration(); });
    longest.insert(place, {span, next});
    if (longest.size() > kMostIdleGaps) longest.pop_back();
}

void add_gaps(Timeline& timeline) {
    GpuUse& use = timeline.use;
    if (timeline.timed.empty()) return;
    std::ranges::stable_sort(timeline.timed, {}, [](const Busy& busy) { return busy.span.start; });
    std::ranges::sort(timeline.untimed);
    // Switching tracing on and off makes gaps of its own.
    const bool sampled = std::ranges::any_of(
        timeline.timed, [](const Busy& busy) { return busy.launch != nullptr && !busy.launch->nodes_timed; });
    bool after_traced = false;
    Time busy_until = timeline.timed[0].span.start;
    auto untimed =
        std::ranges::lower_bound(timeline.untimed, std::pair(timeline.timed[0].call->order, Time{0}));
    for (const Busy& busy : timeline.timed) {
        const auto first_untimed = untimed;
        Time hidden = 0;
        for (; untimed != timeline.untimed.end() && untimed->first < busy.call->order; ++untimed)
            hidden += untimed->second;
        const bool traced = sampled && busy.launch != nullptr && busy.launch->nodes_timed;
        const Time gap = std::max<Time>(busy.span.start - busy_until, 0);
        if (!traced && !after_traced && !busy.ends_set_up) {
            use.elapsed += gap;
            use.idle += std::max<Time>(gap - hidden, 0);
            if (gap > 0 && untimed == first_untimed)
                keep_if_long(use.longest_gaps, {busy_until, busy.span.start}, *busy.call);
        }
        if (busy.launch != nullptr) after_traced = traced;
        if (!after_traced) use.elapsed += std::max<Time>(busy.span.end - busy_until - gap, 0);
        busy_until = std::max(busy_until, busy.span.end);
    }
}

bool has_times(const GpuUse& use) {
    return (use.in_graphs > 0 || use.graph_operations == 0) && (use.eager > 0 || use.eager_operations == 0) &&
           use.in_graphs + use.eager > 0;
}

uint64_t count_operations(const Trace& trace, GraphId graph) {
    return static_cast<uint64_t>(std::ranges::count_if(all_nodes(trace, graph), [&](NodeId node) {
        const OperationId operation = trace.nodes[node].operation;
        return operation && trace.operations[operation].kind <= NodeKind::set;
    }));
}

}  // namespace

std::optional<double> GpuUse::share_in_graphs() const {
    if (by_time) return ratio(in_graphs, in_graphs + eager);
    if (graph_operations + eager_operations == 0) return std::nullopt;
    return static_cast<double>(graph_operations) / static_cast<double>(graph_operations + eager_operations);
}

std::vector<GpuUse> gpu_use_by_process(const Trace& trace, const Timing& timing, const Focus& focus) {
    std::vector<Timeline> timelines(trace.processes.size());
    const auto timeline_of = [&](const Call& call) {
        return call.thread && !in_warm_up(trace, call) ? &timelines[process_of(trace, call).index] : nullptr;
    };
    std::vector<bool> started(trace.segments.size());
    std::vector<std::optional<uint64_t>> operations(trace.graphs.size());
    for (const Launch& launch : trace.launches) {
        Timeline* timeline = timeline_of(launch.call);
        if (timeline == nullptr) continue;
        timeline->set_up_ends = std::min(timeline->set_up_ends, launch.call.order);
        const bool first = !started[launch.segment.index];
        started[launch.segment.index] = true;
        if (!focus.has_work(trace, launch)) continue;
        const Times& own = timing.of(launch.graph);
        const Time usual = own && !own.traced ? own.median : timing.of(launch.segment).median;
        const Time duration = launch.gpu && (!launch.nodes_timed || timing.of(launch.segment).traced)
                                  ? launch.gpu.duration()
                                  : usual;
        timeline->add({launch.gpu, &launch.call, &launch, first}, duration);
        timeline->use.in_graphs += duration;
        std::optional<uint64_t>& count = operations[launch.graph.index];
        if (!count) count = count_operations(trace, launch.graph);
        timeline->use.graph_operations += *count;
    }
    for (const Work& work : trace.work) {
        Timeline* timeline = work.segment ? timeline_of(work.call) : nullptr;
        if (timeline != nullptr) timeline->set_up_ends = std::min(timeline->set_up_ends, work.call.order);
    }
    for (const WorkId id : trace.work.ids()) {
        const Work& work = trace.work[id];
        Timeline* timeline = timeline_of(work.call);
        if (timeline == nullptr || !focus.has_work(trace, work)) continue;
        if (timeline->set_up_ends != kNever && work.call.order < timeline->set_up_ends) continue;
        timeline->add({work.gpu, &work.call}, timing.work[id.index]);
        timeline->use.eager += timing.work[id.index];
        ++timeline->use.eager_operations;
    }
    std::vector<GpuUse> uses;
    for (Timeline& timeline : timelines) {
        add_gaps(timeline);
        timeline.use.by_time = has_times(timeline.use);
        uses.push_back(std::move(timeline.use));
    }
    return uses;
}

GpuUse gpu_use(const Trace& trace, const Timing& timing, const Focus& focus) {
    GpuUse all;
    for (const GpuUse& use : gpu_use_by_process(trace, timing, focus)) {
        all.in_graphs += use.in_graphs;
        all.eager += use.eager;
        all.graph_operations += use.graph_operations;
        all.eager_operations += use.eager_operations;
        all.elapsed += use.elapsed;
        all.idle += use.idle;
        for (const IdleGap& gap : use.longest_gaps) keep_if_long(all.longest_gaps, gap.span, gap.next);
    }
    all.by_time = has_times(all);
    return all;
}

}  // namespace graphlens::core
