#include "exporters/text_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/outcome.hpp"
#include "core/support/text.hpp"
#include "exporters/text/evidence.hpp"
#include "exporters/text/layout.hpp"
#include "exporters/text/time_tables.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Finding;
using core::Severity;
using core::Trace;

constexpr size_t kIndent = 4;

Ink ink_of(Severity severity) {
    return severity == Severity::error ? Ink::red : severity == Severity::warning ? Ink::yellow : Ink::cyan;
}

/// "1 error, 2 notes".
std::string tally(const std::vector<Finding>& findings) {
    std::string text;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
        const auto count = static_cast<uint64_t>(std::ranges::count(findings, severity, &Finding::severity));
        if (count != 0) text += (text.empty() ? "" : ", ") + count_of(count, core::severity_name(severity));
    }
    return text;
}

/// What was looked at, so that "no findings" can be told from "saw nothing".
std::string coverage(const Trace& trace) {
    std::string text = count_of(trace.processes.size(), "process");
    const auto on_gpu =
        std::ranges::find_if(trace.processes, [](const auto& process) { return !process.gpu.empty(); });
    if (on_gpu != trace.processes.end()) text += " on " + on_gpu->gpu;
    return fmt::format(
        "Recorded {} for {}: {}, {}, {}.", text, format_duration(static_cast<double>(trace.duration)),
        count_of(trace.captures.size(), "capture"), count_of(outermost_graphs(trace).size(), "graph"),
        count_of(trace.launches.size(), "launch"));
}

void write_verdict(const Trace& trace, const std::vector<Finding>& findings, bool program_failed,
                   std::ostream& out, const TextStyle& style) {
    const bool recorded = trace.origin == Trace::Origin::recording;
    Lead verdict{"No findings. ", Ink::green};
    if (!findings.empty()) {
        verdict = {tally(findings) + ". ",
                   ink_of(std::ranges::max(findings, {}, &Finding::severity).severity)};
    } else if (std::ranges::any_of(trace.gaps, &core::Gap::hides_faults)) {
        verdict = {"No findings, but too little was recorded to judge. ", Ink::yellow};
    } else if (program_failed) {
        verdict = {"No findings, but the program failed. ", Ink::yellow};
    } else if (!recorded) {
        verdict.ink = Ink::plain;
    }
    const char* source = trace.origin == Trace::Origin::plan ? "A plan" : "A DOT dump";
    write_paragraph(
        out, style, verdict,
        recorded ? coverage(trace)
                 : fmt::format("{} holds no calls and no times: record the program to check it.", source),
        0);
}

}  // namespace

void write_text_findings(const Trace& trace, const std::vector<Finding>& findings, std::ostream& out,
                         const TextStyle& style) {
    for (const Finding& finding : findings) {
        write_paragraph(out, style, {finding_title(finding) + ": ", ink_of(finding.severity)},
                        finding.message, kIndent, Ink::bold);
        write_evidence(trace, finding.evidence, out, style);
        if (!finding.fix.empty()) write_paragraph(out, style, {"  fix: ", Ink::green}, finding.fix, 7);
        out << '\n';
    }
    const std::vector<core::Outcome> outcomes = core::failed_outcomes(trace);
    for (const core::Outcome& outcome : outcomes) {
        write_paragraph(out, style, {"failed: ", Ink::red}, outcome.message, kIndent, Ink::bold);
        write_evidence(trace, outcome.evidence, out, style);
        out << '\n';
    }
    for (const core::Gap& gap : trace.gaps) {
        write_paragraph(out, style, {"not covered: ", Ink::yellow}, gap.message, kIndent);
    }
    write_verdict(trace, findings, !outcomes.empty(), out, style);
}

void write_text_report(const Trace& trace, const std::vector<Finding>& findings, std::ostream& out,
                       const TextStyle& style) {
    write_text_findings(trace, findings, out, style);
    write_time_tables(trace, out, style);
    // In a terminal, the tables have pushed the findings out of sight.
    if (!findings.empty() && !trace.nodes.empty()) {
        out << '\n' << paint(tally(findings) + " at the top of this report.", Ink::bold, style) << '\n';
    }
}

}  // namespace graphlens::exporters
