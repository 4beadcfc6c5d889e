#include "core/analysis/boundaries.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/analysis/timing_runs.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

class BoundaryFinder {
public:
    BoundaryFinder(const Trace& trace, const EagerWork& eager, const Focus& focus)
        : trace_(trace),
          focus_(focus),
          durations_(eager.durations),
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
    const std::vector<Time>& durations_;  ///< By WorkId.
    std::vector<uint32_t> lane_numbers_ = lanes_of_threads(trace_);
    std::vector<Lane> lanes_;
    std::vector<Lane*> latest_;  ///< By process.
    std::vector<bool> started_ = std::vector<bool>(trace_.segments.size());
    std::vector<Samples> launched_{trace_.segments.size()};
    std::map<std::pair<SegmentId, SegmentId>, size_t> positions_;
    std::vector<Boundary> boundaries_;
    std::vector<Crossings> crossings_;
};

}  // namespace

std::vector<Boundary> find_boundaries(const Trace& trace, const EagerWork& eager, const Focus& focus) {
    return BoundaryFinder(trace, eager, focus).find();
}

}  // namespace graphlens::core
