#include <map>
#include <set>
#include <utility>

#include "core/checks/check.hpp"

namespace graphlens::core::checks {
namespace {

constexpr size_t kMostNodes = 4;
constexpr size_t kLeastLaunches = 200;

/// A longer pause between two launches has another cause than their cost.
constexpr Time kLongestGap = 100'000;

struct Tally {
    LaunchId first;
    size_t launches = 0;
    size_t back_to_back = 0;  ///< Launches right after another small one, with no eager work or wait between.
    size_t after_work = 0;
    size_t timed = 0;  ///< Of those back to back. A long run has times for few of them.
    Time work = 0;
    Time gaps = 0;
    std::set<ExecutableId> executables;

    Time for_all(Time of_timed) const {
        return extrapolated(of_timed, timed, static_cast<double>(back_to_back));
    }
};

bool any_from(const auto& rows, ThreadId thread) {
    return std::ranges::any_of(rows, [&](const auto& row) { return row.call.thread == thread; });
}

std::map<ProcessId, Tally> tally_small_launches(const Trace& trace) {
    std::vector<bool> small;
    for (const GraphId graph : trace.graphs.ids()) {
        const bool loops = std::ranges::any_of(
            trace.graphs[graph].nodes, [&](NodeId node) { return !trace.nodes[node].bodies.empty(); });
        small.push_back(!loops && count_work(trace, graph) <= kMostNodes);
    }
    std::map<ProcessId, Tally> tallies;
    std::map<StreamId, const Launch*> latest;
    for (const LaunchId id : trace.launches.ids()) {
        const Launch& launch = trace.launches[id];
        const Launch* previous = std::exchange(latest[launch.stream], &launch);
        if (!small[launch.graph.index]) continue;
        Tally& tally = tallies[process_of(trace, launch.call)];
        if (tally.launches++ == 0) tally.first = id;
        tally.executables.insert(launch.executable);
        if (previous == nullptr) continue;
        if (any_from(rows_between(trace.work, previous->call.order, launch.call.order), launch.call.thread)) {
            ++tally.after_work;
        } else if (small[previous->graph.index] &&
                   !any_from(rows_between(trace.syncs, previous->call.order, launch.call.order),
                             launch.call.thread)) {
            ++tally.back_to_back;
            if (!previous->gpu || !launch.gpu) continue;
            ++tally.timed;
            tally.work += launch.gpu.duration();
            tally.gaps += std::clamp<Time>(launch.gpu.start - previous->gpu.end, 0, kLongestGap);
        }
    }
    return tallies;
}

}  // namespace

Findings small_graphs(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const auto& [process, tally] : tally_small_launches(trace)) {
        Finding finding{.severity = Severity::note,
                        .evidence = {launch_evidence(trace, tally.first, tally.launches)},
                        .graph = trace.launches[tally.first].graph};
        const std::string subject =
            fmt::format("{} of at most {} nodes", count_of(tally.executables.size(), "graph"), kMostNodes);
        if (tally.timed >= kLeastLaunches && tally.gaps > tally.work / 2) {
            const Time gaps = tally.for_all(tally.gaps);
            // One small graph in a short loop is usually a test or a benchmark.
            if (tally.executables.size() > 2 || tally.back_to_back >= 25 * kLeastLaunches)
                finding.severity = facts.cost_severity(process, gaps);
            finding.message = fmt::format(
                "{} launches of {} follow one another, and the GPU idles {} between them for {} of work: {}",
                tally.back_to_back, subject, duration_text(gaps), duration_text(tally.for_all(tally.work)),
                facts.share_of_run(process, gaps));
            finding.fix = "capture consecutive graphs, or several iterations, as one graph";
        } else if (tally.after_work >= kLeastLaunches && tally.executables.size() > 2) {
            finding.message =
                fmt::format("{} alternate with eager work, so each launch saves little", subject);
            finding.fix = "if the work between them can be captured, join the pieces";
        } else {
            continue;
        }
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace graphlens::core::checks
