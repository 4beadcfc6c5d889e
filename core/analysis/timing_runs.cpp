#include "core/analysis/timing_runs.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <tuple>

#include "core/analysis/times.hpp"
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

std::vector<EagerRun> eager_runs(const Trace& trace, const Focus& focus) {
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
    struct Latest {
        size_t pass = 0;
        size_t run = 0;
    };
    std::map<std::tuple<SegmentId, ProcessId, ThreadId>, Latest> latest;
    for (const WorkId id : trace.work.ids()) {
        const Work& work = trace.work[id];
        if (!work.segment || !focus.has_work(trace, work) || in_warm_up(trace, work.call)) continue;
        if (trace.segments[work.segment].kind != Segment::Kind::eager) continue;
        const ProcessId process = process_of(trace, work.call);
        const ThreadId named_by =
            enclosing(trace, work.call.scope, Category::eager_segment) ? work.call.thread : ThreadId{};
        const size_t pass = named_by ? passed(range_starts[named_by], work.call.start)
                                     : passed(launches[process], work.call.order);
        const auto [entry, fresh] = latest.try_emplace({work.segment, process, named_by});
        if (fresh || entry->second.pass != pass) {
            entry->second = {pass, runs.size()};
            runs.push_back({.segment = work.segment, .named = static_cast<bool>(named_by)});
        }
        EagerRun& run = runs[entry->second.run];
        run.work.push_back(id);
        run.whole = run.whole && work.gpu;
        if (work.gpu) run.gpu.cover(work.gpu);
    }
    return runs;
}

std::vector<Time> estimate_eager_work(const Trace& trace) {
    // From the closest likeness to none: the same size too, the same kernel or kind of copy, anything.
    using Likeness = std::tuple<int, NodeKind, KernelId, std::string_view, uint64_t>;
    const auto likenesses = [&](const Work& work) {
        const Operation& own = trace.operations[work.operation];
        const uint64_t size = std::bit_width(own.bytes) + uint64_t{own.grid[0]} * own.grid[1] * own.grid[2];
        return std::array<Likeness, 3>{{{0, own.kind, own.kernel, own.detail, size},
                                        {1, own.kind, own.kernel, own.detail, 0},
                                        {2, NodeKind::unknown, {}, {}, 0}}};
    };
    std::vector<Time> durations;
    durations.reserve(trace.work.size());
    for (const Work& work : trace.work) durations.push_back(work.gpu.duration());
    if (std::ranges::all_of(trace.work, [](const Work& work) { return static_cast<bool>(work.gpu); }))
        return durations;

    std::map<Likeness, std::vector<Time>> timed;
    for (const Work& work : trace.work) {
        if (!work.gpu) continue;
        for (const Likeness& likeness : likenesses(work)) timed[likeness].push_back(work.gpu.duration());
    }
    for (auto& [likeness, samples] : timed) samples = {summarize(samples).median};
    for (const WorkId id : trace.work.ids()) {
        if (trace.work[id].gpu) continue;
        for (const Likeness& likeness : likenesses(trace.work[id])) {
            const auto like = timed.find(likeness);
            if (like == timed.end()) continue;
            durations[id.index] = like->second[0];
            break;
        }
    }
    return durations;
}

RowsByLaunch::RowsByLaunch(const Trace& trace) : first_(trace.launches.size() + 2) {
    const std::vector<LaunchId>& launches = trace.timings.launch;
    std::vector<Stretch> found;
    for (uint32_t row = 0, begin = 0; row < launches.size(); begin = row) {
        while (row < launches.size() && launches[row] == launches[begin]) ++row;
        found.push_back({begin, row});
        ++first_[launches[begin].index + 2];
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    stretches_.resize(found.size());
    for (const Stretch& stretch : found) stretches_[first_[launches[stretch.begin].index + 1]++] = stretch;
}

}  // namespace graphlens::core
