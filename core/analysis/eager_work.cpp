#include "core/analysis/eager_work.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <tuple>
#include <utility>

#include "core/analysis/times.hpp"
#include "core/analysis/timing_runs.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

using annotations::Category;

/// How many of the sorted `moments` are at or before `now`. The answer is mostly `last`, or just past it.
template <class Moment>
size_t passed(const std::vector<Moment>& moments, Moment now, size_t last) {
    for (size_t guess = last; guess <= std::min(last + 1, moments.size()); ++guess) {
        if ((guess == 0 || moments[guess - 1] <= now) && (guess == moments.size() || moments[guess] > now))
            return guess;
    }
    return static_cast<size_t>(std::upper_bound(moments.begin(), moments.end(), now) - moments.begin());
}

std::vector<Time> estimate(const Trace& trace) {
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

}  // namespace

EagerRuns::EagerRuns(const Trace& trace, const Focus& focus) : next(trace.work.size()) {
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

    size_t pass = 0;
    struct Latest {
        size_t pass = 0;
        size_t run = 0;
        WorkId work;
    };
    std::map<std::tuple<SegmentId, ProcessId, ThreadId>, Latest> latest;
    for (const WorkId id : trace.work.ids()) {
        const Work& work = trace.work[id];
        if (!work.segment || !focus.has_work(trace, work) || in_warm_up(trace, work.call)) continue;
        if (trace.segments[work.segment].kind != Segment::Kind::eager) continue;
        const ProcessId process = process_of(trace, work.call);
        const ThreadId named_by =
            enclosing(trace, work.call.scope, Category::eager_segment) ? work.call.thread : ThreadId{};
        pass = named_by ? passed(range_starts[named_by], work.call.start, pass)
                        : passed(launches[process], work.call.order, pass);
        const auto [entry, fresh] = latest.try_emplace({work.segment, process, named_by});
        if (fresh || entry->second.pass != pass) {
            entry->second = {pass, runs.size(), id};
            runs.push_back({.segment = work.segment, .first = id, .named = static_cast<bool>(named_by)});
        } else {
            next[std::exchange(entry->second.work, id).index] = id;
        }
        EagerRun& run = runs[entry->second.run];
        run.whole = run.whole && work.gpu;
        if (work.gpu) run.gpu.cover(work.gpu);
    }
}

EagerWork::EagerWork(const Trace& trace, const Focus& focus)
    : EagerRuns(trace, focus), durations(estimate(trace)) {}

}  // namespace graphlens::core
