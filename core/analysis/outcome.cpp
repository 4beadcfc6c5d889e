#include "core/analysis/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/model/stack_queries.hpp"
#include "core/model/status.hpp"

namespace graphlens::core {
namespace {

/// The latest graph calls of the same process before `moment`, latest first, one for each place.
std::vector<Evidence> calls_before(const Trace& trace, const Call& moment) {
    constexpr size_t kMostCalls = 6;
    std::vector<Evidence> calls;
    const auto add = [&](const Call& call, const char* role, GraphId graph, const char* action) {
        if (!call || call.order > moment.order || process_of(trace, call) != process_of(trace, moment))
            return;
        const std::string subject = graph ? fmt::format("graph {}", trace.graphs[graph].number) : "a graph";
        calls.push_back({role, fmt::format("before that, {} {}", subject, action), call});
    };
    for (const Capture& capture : trace.captures)
        add(capture.begin, "capture", capture.graph, "was captured");
    for (const Update& update : trace.updates) add(update.call, "update", update.from, "was updated");
    for (const Launch& launch : trace.launches) add(launch.call, "launch", launch.graph, "was launched");
    for (const Executable& executable : trace.executables) {
        add(executable.instantiated, "instantiation", executable.graph, "was instantiated");
        add(executable.destroyed, "destruction", executable.graph, "was destroyed");
    }
    std::ranges::sort(calls, std::greater{}, [](const Evidence& evidence) { return evidence.call.order; });
    std::set<StackId> seen;
    std::erase_if(calls, [&](const Evidence& evidence) {
        return seen.size() == kMostCalls || !seen.insert(evidence.call.stack).second;
    });
    return calls;
}

Outcome struck_at(const Trace& trace, std::string message, const Evidence& place) {
    Outcome outcome{std::move(message), calls_before(trace, place.call)};
    outcome.evidence.insert(outcome.evidence.begin(), place);
    return outcome;
}

}  // namespace

std::vector<Outcome> failed_outcomes(const Trace& trace) {
    std::vector<Outcome> outcomes;
    std::set<ProcessId> faulted;
    for (const Failure& failure : trace.failures) {
        if (!status::is_gpu_fault(failure.status) ||
            !faulted.insert(process_of(trace, failure.call)).second) {
            continue;
        }
        outcomes.push_back(struck_at(trace, fmt::format("work on the GPU died of {}", failure.status_name),
                                     {"fault", "first reported here", failure.call}));
    }
    bool crashed = false;
    for (const Process& process : trace.processes) {
        if (!process.crash) continue;
        crashed = true;
        const char* name = sigabbrev_np(process.crash_signal);
        outcomes.push_back(struck_at(trace,
                                     fmt::format("{} (process {}) crashed with SIG{}", process.program,
                                                 process.system_id, name != nullptr ? name : "?"),
                                     {"crash", "crashed here", process.crash}));
    }
    if (!crashed && !trace.stopped_on_request && trace.exit_status.value_or(0) != 0) {
        outcomes.push_back(
            {fmt::format("the program ended with status {}", trace.exit_status.value_or(0)), {}});
    }
    return outcomes;
}

std::vector<std::string> problems_of(const Trace& trace) {
    std::vector<std::string> problems;
    for (const Gap& gap : trace.gaps) {
        if (gap.hides_faults) problems.push_back(gap.message);
    }
    for (const Outcome& outcome : failed_outcomes(trace)) problems.push_back(outcome.message);
    return problems;
}

bool passes(const Trace& trace, const std::vector<Finding>& findings, Severity limit) {
    return std::ranges::none_of(findings,
                                [&](const Finding& finding) { return finding.severity >= limit; }) &&
           problems_of(trace).empty();
}

}  // namespace graphlens::core
