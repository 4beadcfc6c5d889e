#include "core/analysis/rounds.hpp"

#include <algorithm>
#include <map>

#include "core/analysis/timing_runs.hpp"

namespace graphlens::core {
namespace {

struct SegmentRun {
    Order order = 0;
    SegmentId segment;
    GpuSpan gpu;
    bool traced = false;
    bool eager = false;
};

/// Inferred eager segments are left out: they lie inside a round, or between two.
std::map<ThreadId, std::vector<SegmentRun>> runs_by_lane(const Trace& trace, const EagerRuns& eager,
                                                         const Focus& focus) {
    const std::vector<uint32_t> lanes = lanes_of_threads(trace);
    std::map<ThreadId, std::vector<SegmentRun>> runs;
    for (const Launch& launch : trace.launches) {
        if (!launch.call.thread || !focus.has_work(trace, launch) || in_warm_up(trace, launch.call)) continue;
        runs[{lanes[launch.call.thread.index]}].push_back(
            {launch.call.order, launch.segment, launch.gpu, launch.nodes_timed});
    }
    for (const EagerRun& run : eager.runs) {
        const Call& call = trace.work[run.first].call;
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
        const bool timed = first->gpu && std::prev(next)->gpu && !set_up;
        rounds[sequence].add(timed ? span : GpuSpan{}, traced);
        first = next;
    }
}

}  // namespace

std::vector<Round> find_rounds(const Trace& trace, const EagerRuns& eager, const Focus& focus) {
    std::map<ProcessId, RoundSamples> samples;
    for (const auto& [thread, runs] : runs_by_lane(trace, eager, focus))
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

Round slowest_round(const std::vector<Round>& rounds) {
    return rounds.empty()
               ? Round{}
               : std::ranges::max(rounds, {}, [](const Round& round) { return round.times.median; });
}

}  // namespace graphlens::core
