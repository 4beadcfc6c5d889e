#include "core/analysis/boundaries.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/analysis/timing_runs.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

/// By thread, the lane that it works in. Threads that launch graphs on one stream take turns, as a training
/// loop and autograd do, and so share a lane. A lane has the number of one of its threads.
std::vector<uint32_t> lanes_of_threads(const Trace& trace) {
    std::vector<uint32_t> lanes(trace.threads.size());
    std::iota(lanes.begin(), lanes.end(), 0);
    const auto root = [&](uint32_t thread) {
        while (lanes[thread] != thread) thread = lanes[thread] = lanes[lanes[thread]];
        return thread;
    };
    std::vector<ThreadId> first_users(trace.streams.size());
    for (const Launch& launch : trace.launches) {
        if (!launch.stream || !launch.call.thread) continue;
        ThreadId& first = first_users[launch.stream.index];
        if (!first) first = launch.call.thread;
        lanes[root(launch.call.thread.index)] = root(first.index);
    }
    for (uint32_t thread = 0; thread < lanes.size(); ++thread) lanes[thread] = root(thread);
    return lanes;
}

class BoundaryFinder {
public:
    BoundaryFinder(const Trace& trace, const Focus& focus)
        : trace_(trace),
          focus_(focus),
          durations_(estimate_eager_work(trace)),
          lanes_(trace.threads.size()),
          latest_(trace.processes.size()) {}

    std::vector<Boundary> find() {
        auto work = trace_.work.begin();
        auto sync = trace_.syncs.begin();
        for (const Launch& launch : trace_.launches) {
            if (!launch.call.thread) continue;
            for (; work != trace_.work.end() && work->call.order < launch.call.order; ++work)
                add(*work, durations_[static_cast<size_t>(work - trace_.work.begin())]);
            for (; sync != trace_.syncs.end() && sync->call.order < launch.call.order; ++sync) {
                if (sync->kind >= SyncKind::host_waits_for_stream) blame(lane_of(sync->call), sync->call);
            }
            add(launch);
        }
        Time whole = 0;
        for (Samples& segment : launched_) whole += segment.best().total;
        for (size_t i = 0; i < boundaries_.size(); ++i) {
            split(boundaries_[i], crossings_[i]);
            whole += boundaries_[i].cost.total;
        }
        for (Boundary& boundary : boundaries_) boundary.cost.share = ratio(boundary.cost.total, whole);
        std::ranges::sort(boundaries_, {}, [](const Boundary& row) { return std::pair(row.from, row.to); });
        return std::move(boundaries_);
    }

private:
    /// What happened in a lane since its last launch.
    struct Lane {
        const Launch* launch = nullptr;
        const Call* cause = nullptr;
        SegmentId eager;
        Time copies = 0;
        Time kernels = 0;
    };
    struct Crossings {
        Samples cost;
        Samples copies;
        Samples kernels;
        Samples relaunch;
        uint64_t lead = 0;  ///< Of the boundary's cause, in the vote.
    };

    /// A thread that launches no graph, such as autograd's, works for the one that launched last.
    Lane& lane_of(const Call& call) {
        Lane& own = lanes_[lane_numbers_[call.thread.index]];
        Lane* latest = latest_[process_of(trace_, call).index];
        return own.launch == nullptr && latest != nullptr ? *latest : own;
    }

    static void blame(Lane& lane, const Call& call) {
        if (lane.cause == nullptr || call.order < lane.cause->order) lane.cause = &call;
    }

    void add(const Work& work, Time duration) {
        Lane& lane = lane_of(work.call);
        blame(lane, work.call);
        if (!lane.eager && work.segment && trace_.segments[work.segment].kind == Segment::Kind::eager)
            lane.eager = work.segment;
        (trace_.operations[work.operation].kind == NodeKind::copy ? lane.copies : lane.kernels) += duration;
    }

    bool counts(const Launch& launch) const {
        return focus_.has_work(trace_, launch) && !in_warm_up(trace_, launch.call);
    }

    void add(const Launch& launch) {
        Lane& own = lanes_[lane_numbers_[launch.call.thread.index]];
        latest_[process_of(trace_, launch.call).index] = &own;
        const Lane lane = std::exchange(own, {&launch});
        if (!counts(launch)) return;
        launched_[launch.segment.index].add(launch.gpu, launch.nodes_timed);
        const bool first = !started_[launch.segment.index];
        started_[launch.segment.index] = true;
        if (lane.launch == nullptr || !counts(*lane.launch)) return;
        const Launch& before = *lane.launch;
        // The pause in which a segment's first graph is built is set-up, and no boundary.
        if (first && launch.executable &&
            trace_.executables[launch.executable].instantiated.order > before.call.order)
            return;
        const auto [known, fresh] =
            positions_.try_emplace({before.segment, launch.segment}, boundaries_.size());
        if (fresh) {
            boundaries_.push_back({before.segment, launch.segment, {}, {}, launch.segment <= before.segment});
            crossings_.emplace_back();
        }
        Crossings& crossings = crossings_[known->second];
        vote(boundaries_[known->second], crossings.lead, lane.cause != nullptr ? *lane.cause : launch.call,
             lane.eager);
        if (!before.gpu || !launch.gpu) {
            crossings.cost.add_untimed();
            return;
        }
        const bool traced = before.nodes_timed || launch.nodes_timed;
        // Launches on different streams can overlap, and then the boundary costs nothing.
        const Time cost = std::max<Time>(launch.gpu.start - before.gpu.end, 0);
        crossings.cost.add(cost, traced);
        crossings.copies.add(lane.copies, traced);
        crossings.kernels.add(lane.kernels, traced);
        crossings.relaunch.add(std::clamp<Time>(launch.gpu.start - launch.call.start, 0, cost), traced);
    }

    /// Boyer and Moore's majority vote, so that a rare crossing, as with logging, does not name the boundary.
    static void vote(Boundary& boundary, uint64_t& lead, const Call& cause, SegmentId eager) {
        if (lead == 0) {
            boundary.cause = cause;
            boundary.eager = eager;
        }
        lead = boundary.cause.stack == cause.stack && boundary.eager == eager ? lead + 1 : lead - 1;
    }

    static void split(Boundary& boundary, Crossings& crossings) {
        boundary.cost = crossings.cost.best();
        boundary.waiting = boundary.cost.median;
        const auto take = [&](Samples& samples) {
            const Time part = std::min(samples.best().median, boundary.waiting);
            boundary.waiting -= part;
            return part;
        };
        boundary.eager_work = take(crossings.kernels);
        boundary.copies = take(crossings.copies);
        boundary.relaunch = take(crossings.relaunch);
    }

    const Trace& trace_;
    Focus focus_;
    std::vector<Time> durations_;  ///< By WorkId.
    std::vector<uint32_t> lane_numbers_ = lanes_of_threads(trace_);
    std::vector<Lane> lanes_;
    std::vector<Lane*> latest_;  ///< By process.
    std::vector<bool> started_ = std::vector<bool>(trace_.segments.size());
    std::vector<Samples> launched_{trace_.segments.size()};
    std::map<std::pair<SegmentId, SegmentId>, size_t> positions_;
    std::vector<Boundary> boundaries_;
    std::vector<Crossings> crossings_;
};

struct SegmentRun {
    Order order = 0;
    SegmentId segment;
    GpuSpan gpu;
    bool traced = false;
    bool eager = false;
};

/// Inferred eager segments are left out: they lie inside a round, or between two.
std::map<ThreadId, std::vector<SegmentRun>> runs_by_lane(const Trace& trace, const Focus& focus) {
    const std::vector<uint32_t> lanes = lanes_of_threads(trace);
    std::map<ThreadId, std::vector<SegmentRun>> runs;
    for (const Launch& launch : trace.launches) {
        if (!launch.call.thread || !focus.has_work(trace, launch) || in_warm_up(trace, launch.call)) continue;
        runs[{lanes[launch.call.thread.index]}].push_back(
            {launch.call.order, launch.segment, launch.gpu, launch.nodes_timed});
    }
    for (const EagerRun& run : eager_runs(trace, focus)) {
        const Call& call = trace.work[run.work[0]].call;
        if (run.named)
            runs[{lanes[call.thread.index]}].push_back(
                {call.order, run.segment, run.whole ? run.gpu : GpuSpan{}, false, true});
    }
    for (auto& [thread, own] : runs) {
        if (!std::ranges::is_sorted(own, {}, &SegmentRun::order))
            std::ranges::sort(own, {}, &SegmentRun::order);
    }
    return runs;
}

using RoundSamples = std::map<std::vector<SegmentId>, Samples>;

/// A round starts at each run of the first segment that is not just set-up.
void add_rounds(const std::vector<SegmentRun>& runs, RoundSamples& rounds) {
    std::map<SegmentId, size_t> counts;
    size_t most = 0;
    for (const SegmentRun& run : runs) most = std::max(most, ++counts[run.segment]);
    constexpr size_t kRepeats = 5;
    auto first = std::ranges::find_if(
        runs, [&](const SegmentRun& run) { return counts[run.segment] >= std::min(most, kRepeats); });
    std::vector<SegmentId> sequence;
    const auto opening = first;
    while (first != runs.end()) {
        const auto next = std::ranges::find(first + 1, runs.end(), first->segment, &SegmentRun::segment);
        sequence.clear();
        GpuSpan span;
        // Eager work is only ever timed by tracing, so launches decide where there are any.
        bool traced = std::all_of(first, next, [](const SegmentRun& run) { return run.eager; });
        for (const SegmentRun& run : std::span(first, next)) {
            // A loop on the host may repeat its segments any number of times.
            if (sequence.empty() || run.segment > sequence.back()) sequence.push_back(run.segment);
            if (run.gpu) span.cover(run.gpu);
            traced = traced || run.traced;
        }
        // The first round builds and uploads its graphs.
        const bool set_up = first == opening && most >= kRepeats;
        first->gpu&& std::prev(next)->gpu && !set_up ? rounds[sequence].add(span.duration(), traced)
                                                     : rounds[sequence].add_untimed();
        first = next;
    }
}

}  // namespace

std::vector<Boundary> find_boundaries(const Trace& trace, const Focus& focus) {
    return BoundaryFinder(trace, focus).find();
}

std::vector<Round> find_rounds(const Trace& trace, const Focus& focus) {
    std::map<ProcessId, RoundSamples> samples;
    for (const auto& [thread, runs] : runs_by_lane(trace, focus))
        add_rounds(runs, samples[trace.threads[thread].process]);
    std::vector<Round> rounds;
    for (auto& [process, sequences] : samples) {
        Round& commonest = rounds.emplace_back(Round{process});
        for (auto& [sequence, runs] : sequences) {
            const Times times = runs.best();
            if (times.runs > commonest.times.runs) commonest = {process, sequence, times, runs.traced_only()};
        }
    }
    return rounds;
}

}  // namespace graphlens::core
