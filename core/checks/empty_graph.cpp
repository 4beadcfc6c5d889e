#include <set>

#include "core/checks/check.hpp"
#include "core/model/status.hpp"

namespace graphlens::core::checks {
namespace {

Finding launch_of_nothing(const Trace& trace, const Failure& failure) {
    Finding finding{.severity = Severity::warning,
                    .message = "a launch was given a handle that is no executable graph, so it did no work",
                    .fix =
                        "make sure that the handle is instantiated, and not yet destroyed, for every thread "
                        "that launches it, and check "
                        "the launch's status",
                    .evidence = {{"launch", call_name(trace, failure.call) + " " + failure_words(failure),
                                  failure.call}}};
    const Executable* latest = nullptr;
    for (const Executable& executable : trace.executables) {
        if (executable.instantiated.order > failure.call.order) break;
        if (process_of(trace, executable.instantiated) == process_of(trace, failure.call))
            latest = &executable;
    }
    if (latest == nullptr) return finding;
    const bool elsewhere = latest->instantiated.thread != failure.call.thread;
    finding.evidence.push_back({"instantiation",
                                elsewhere ? "the latest graph was instantiated here, by another thread"
                                          : "the latest graph was instantiated here",
                                latest->instantiated});
    if (latest->destroyed && latest->destroyed.order < failure.call.order)
        finding.evidence.push_back({"destruction", "and destroyed here", latest->destroyed});
    return finding;
}

/// A piece shares the line of its capture or of its launch with graphs that do have work.
bool is_piece(const Trace& trace, const Launch& launch, const std::set<std::string>& working_places) {
    return working_places.contains(place_of(trace, launch.call)) ||
           working_places.contains(place_of(trace, trace.graphs[launch.graph].origin));
}

}  // namespace

Findings empty_graph(const Trace& trace, const Facts& facts) {
    Findings findings;
    std::vector<LaunchId> empty;
    std::set<std::string> working_places;
    std::vector<bool> seen(trace.graphs.size());
    for (const LaunchId id : trace.launches.ids()) {
        const Launch& launch = trace.launches[id];
        if (seen[launch.graph.index]) continue;
        seen[launch.graph.index] = true;
        if (count_work(trace, launch.graph) == 0) {
            empty.push_back(id);
        } else {
            working_places.insert(
                {place_of(trace, launch.call), place_of(trace, trace.graphs[launch.graph].origin)});
        }
    }
    for (const LaunchId id : empty) {
        const Launch& launch = trace.launches[id];
        const Graph& graph = trace.graphs[launch.graph];
        Finding finding{
            .severity = Severity::warning,
            .message = graph_name(trace, launch.graph) + " has no work, and is launched",
            .fix = "submit the work to the stream, and on the device, that is captured",
            .evidence = {launch_evidence(trace, id, graph.launches),
                         {"capture", graph.capture ? "captured here" : "built here", graph.origin}},
            .graph = launch.graph};
        const auto beside =
            graph.capture ? work_beside(trace, trace.captures[graph.capture]) : std::vector<const Work*>();
        if (!beside.empty()) {
            finding.evidence.push_back(
                {"work", "during the capture, this work went to another stream", beside[0]->call});
        } else if (is_piece(trace, launch, working_places)) {
            finding.severity = Severity::note;
            finding.message += " as one piece among others";
            finding.fix = "skip the launch of an empty piece";
        }
        findings.push_back(std::move(finding));
    }
    std::set<Site> refused;
    for (const Failure& failure : trace.failures) {
        const bool bad_handle =
            failure.status == status::kInvalidValue || failure.status == status::kInvalidHandle;
        if (bad_handle && api_of(trace, failure.call).ends_with("GraphLaunch") &&
            refused.insert(facts.site(failure.call)).second) {
            findings.push_back(launch_of_nothing(trace, failure));
        }
    }
    return findings;
}

}  // namespace graphlens::core::checks
