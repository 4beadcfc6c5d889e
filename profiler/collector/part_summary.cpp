#include "profiler/collector/part_summary.hpp"

#include <algorithm>
#include <vector>

#include "core/analysis/outcome.hpp"
#include "core/format/trace_file.hpp"
#include "core/replay/load.hpp"
#include "profiler/collector/live_records.hpp"

namespace graphlens::profiler {
namespace {

struct RecordedCall {
    uint32_t process = 0;
    format::Call call;
};

/// By when they started, on the trace's clock.
using RecordedCalls = std::map<core::Time, RecordedCall>;

void read_again(const std::filesystem::path& part, RecordedCalls& calls, PartSummary& summary) {
    format::TraceReader reader(part);
    int64_t origin = 0;
    for (format::Chunk chunk; reader.next(chunk);) {
        for (std::string_view rest = chunk.records, bytes; !(bytes = format::take_record(rest)).empty();) {
            const format::Record* record = format::verified_record(bytes);
            if (record == nullptr) return;
            if (const auto* started = record->event_as_RecordingStarted()) origin = started->time();
            if (is_definition(*record)) summary.processes[chunk.process].definitions += bytes;
            const auto wanted =
                record->call() != nullptr ? calls.find(record->call()->start() - origin) : calls.end();
            if (wanted != calls.end()) wanted->second = {chunk.process, *record->call()};
        }
    }
}

std::string kept_finding(const core::Trace& trace, const core::Finding& finding, const RecordedCalls& calls) {
    format::Builder builder;
    std::vector<flatbuffers::Offset<format::KeptEvidence>> kept;
    for (const core::Evidence& evidence : finding.evidence) {
        const format::Call& recorded = calls.at(evidence.call.start).call;
        const format::Call call(recorded.start(), recorded.end(), recorded.thread(),
                                evidence.call.stack ? recorded.stack() : 0,
                                evidence.call.api ? recorded.api() : 0);
        std::vector<flatbuffers::Offset<flatbuffers::String>> scopes;
        for (core::ScopeId scope = evidence.call.scope; scope; scope = trace.scopes[scope].parent)
            scopes.insert(scopes.begin(), builder.CreateString(trace.scopes[scope].name));
        kept.push_back(format::CreateKeptEvidenceDirect(builder, evidence.role.c_str(),
                                                        evidence.label.c_str(), &call, &scopes));
    }
    const std::string message = finding.message + " (in an earlier part of the recording)";
    return std::string(format::finish_record(
        builder, nullptr,
        format::CreateFindingKeptDirect(builder, finding.id.c_str(), static_cast<uint8_t>(finding.severity),
                                        message.c_str(), finding.fix.c_str(), &kept)));
}

}  // namespace

PartSummary summarize_part(const std::filesystem::path& part) {
    const core::Trace trace = core::load_trace(part);
    PartSummary summary{.launches = trace.launches.size()};
    for (const std::string& problem : core::problems_of(trace)) summary.failures.insert(problem);
    summary.failures.erase(core::kNoCudaWork);  // It may yet come.
    std::vector<core::Finding> findings = core::run_checks(trace);
    std::erase_if(findings, [&](const core::Finding& finding) {
        return std::ranges::count(trace.earlier_findings, finding.message, &core::Finding::message) > 0;
    });
    if (findings.empty()) return summary;
    RecordedCalls calls;
    for (const core::Finding& finding : findings) {
        for (const core::Evidence& evidence : finding.evidence) calls[evidence.call.start];
    }
    read_again(part, calls, summary);
    for (const core::Finding& finding : findings)
        summary.processes[calls.at(finding.evidence[0].call.start).process].findings +=
            kept_finding(trace, finding, calls);
    std::erase_if(summary.processes,
                  [](const auto& entry) { return entry.first == 0 || entry.second.findings.empty(); });
    return summary;
}

}  // namespace graphlens::profiler
