#include "core/analysis/timing_runs.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

using annotations::Category;

/// How many of the sorted `moments` are at or before `now`.
template <class Moment>
size_t passed(const std::vector<Moment>& moments, Moment now) {
    return static_cast<size_t>(std::upper_bound(moments.begin(), moments.end(), now) - moments.begin());
}

}  // namespace

bool in_warm_up(const Trace& trace, const Call& call) {
    return static_cast<bool>(enclosing(trace, call.scope, Category::warm_up));
}

std::vector<EagerRun> eager_runs(const Trace& trace) {
    std::map<ProcessId, std::vector<Order>> launches;
    for (const Launch& launch : trace.launches) {
        launches[process_of(trace, launch.call)].push_back(launch.call.order);
    }
    std::map<ThreadId, std::vector<Time>> range_starts;
    for (const Range& range : trace.ranges) {
        if (trace.scopes[range.scope].category == Category::eager_segment) {
            range_starts[range.thread].push_back(range.start);
        }
    }
    for (auto& [thread, starts] : range_starts) std::sort(starts.begin(), starts.end());

    std::vector<EagerRun> runs;
    std::map<std::tuple<SegmentId, ProcessId, ThreadId, size_t>, size_t> run_index;
    for (const WorkId id : trace.work.ids()) {
        const Work& work = trace.work[id];
        if (!work.segment || !work.gpu || in_warm_up(trace, work.call)) continue;
        if (trace.segments[work.segment].kind != Segment::Kind::eager) continue;
        const ProcessId process = process_of(trace, work.call);
        const ThreadId named_by =
            enclosing(trace, work.call.scope, Category::eager_segment) ? work.call.thread : ThreadId{};
        const size_t pass = named_by ? passed(range_starts[named_by], work.call.start)
                                     : passed(launches[process], work.call.order);
        const auto [entry, fresh] =
            run_index.try_emplace({work.segment, process, named_by, pass}, runs.size());
        if (fresh) runs.push_back({.segment = work.segment, .gpu = work.gpu});
        EagerRun& run = runs[entry->second];
        run.work.push_back(id);
        run.gpu.cover(work.gpu);
    }
    return runs;
}

}  // namespace graphlens::core
