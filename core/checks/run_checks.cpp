#include <array>
#include <map>

#include "core/checks/check.hpp"

namespace graphlens::core {
namespace {

using namespace checks;

struct Check {
    std::string_view id;
    Findings (*run)(const Trace&, const Facts&);
};

constexpr std::array<Check, 18> kChecks = {{
    {"illegal-call", illegal_call},
    {"cross-thread-call", cross_thread_call},
    {"missing-warmup", missing_warmup},
    {"unjoined-stream", unjoined_stream},
    {"outside-dependency", outside_dependency},
    {"lost-call", lost_call},
    {"escaped-work", escaped_work},
    {"empty-graph", empty_graph},
    {"freed-address", freed_address},
    {"moved-address", moved_address},
    {"dead-host-buffer", dead_host_buffer},
    {"frozen-argument", frozen_argument},
    {"replay-race", replay_race},
    {"update-failed", update_failed},
    {"recapture-churn", recapture_churn},
    {"repeated-upload", repeated_upload},
    {"small-graphs", small_graphs},
    {"graph-memory", graph_memory},
}};

void sort_by_gravity(Findings& findings) {
    std::ranges::stable_sort(findings, [](const Finding& left, const Finding& right) {
        if (left.severity != right.severity) return left.severity > right.severity;
        return left.evidence[0].call.start < right.evidence[0].call.start;
    });
}

Site cause_of(const Trace& trace, const Facts& facts, const Finding& finding) {
    return facts.site({.stack = shown_part(trace, finding.evidence[0].call.stack)});
}

ProcessId process_named_by(const Trace& trace, const Finding& finding) {
    for (const Evidence& evidence : finding.evidence) {
        if (evidence.call.thread) return process_of(trace, evidence.call);
    }
    return {0};
}

/// One line of the program is one cause, however often it runs, and in however many processes.
Findings merge_repeats(const Trace& trace, const Facts& facts, Findings all) {
    sort_by_gravity(all);
    Findings merged;
    std::vector<uint64_t> repeats;
    std::map<Site, size_t> positions;
    for (Finding& finding : all) {
        finding.processes = {process_named_by(trace, finding)};
        const auto [known, added] = positions.try_emplace(cause_of(trace, facts, finding), merged.size());
        if (added) {
            merged.push_back(std::move(finding));
            repeats.push_back(0);
            continue;
        }
        Finding& first = merged[known->second];
        const auto place = std::ranges::lower_bound(first.processes, finding.processes[0]);
        if (place == first.processes.end() || *place != finding.processes[0]) {
            first.processes.insert(place, finding.processes[0]);
        } else {
            ++repeats[known->second];
        }
        first.nodes.insert(first.nodes.end(), finding.nodes.begin(), finding.nodes.end());
        first.buffers.insert(first.buffers.end(), finding.buffers.begin(), finding.buffers.end());
    }
    for (size_t i = 0; i < merged.size(); ++i) {
        if (repeats[i] > 0)
            merged[i].message += fmt::format(" (and {} like it)", count_of(repeats[i], "more case"));
    }
    return merged;
}

/// A checkpoint lacks the calls between those that it keeps, so it proves nothing alone. A cause that
/// earlier parts showed is reported as they saw it.
Findings with_earlier_parts(const Trace& trace, const Facts& facts, std::string_view id, Findings findings) {
    std::erase_if(findings, [&](const Finding& finding) {
        const Order resumed = trace.processes[process_named_by(trace, finding)].resumed;
        return std::ranges::all_of(finding.evidence,
                                   [&](const Evidence& evidence) { return evidence.call.order < resumed; });
    });
    findings = merge_repeats(trace, facts, std::move(findings));
    for (const Finding& earlier : trace.earlier_findings) {
        if (earlier.id != id) continue;
        const auto same =
            std::ranges::find(findings, cause_of(trace, facts, earlier),
                              [&](const Finding& finding) { return cause_of(trace, facts, finding); });
        if (same == findings.end()) {
            findings.push_back(earlier);
        } else if (same->severity <= earlier.severity) {
            *same = earlier;
        }
    }
    return findings;
}

}  // namespace

std::vector<Finding> run_checks(const Trace& trace) {
    if (trace.origin != Trace::Origin::recording) return {};
    const Facts facts(trace);
    Findings findings;
    for (const Check& check : kChecks) {
        for (Finding& finding : with_earlier_parts(trace, facts, check.id, check.run(trace, facts))) {
            finding.id = check.id;
            findings.push_back(std::move(finding));
        }
    }
    sort_by_gravity(findings);
    return findings;
}

std::vector<std::string_view> finding_ids() {
    std::vector<std::string_view> ids(kChecks.size());
    std::ranges::transform(kChecks, ids.begin(), &Check::id);
    return ids;
}

}  // namespace graphlens::core
