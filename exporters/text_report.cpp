#include "exporters/text_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/outcome.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/text/evidence.hpp"
#include "exporters/text/layout.hpp"
#include "exporters/text/summary.hpp"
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
    return fmt::format("Recorded {} for {}: {}, {}, {}.", text, duration_text(trace.duration),
                       count_of(trace.captures.size(), "capture"),
                       count_of(core::outermost_graphs(trace).size(), "graph"),
                       count_of(trace.launches.size(), "launch"));
}

void write_rules(const Subject& subject, size_t shown, std::ostream& out, const TextStyle& style) {
    const core::Judgement& judgement = subject.judgement;
    for (const core::BudgetResult& budget : judgement.budgets)
        write_paragraph(out, style,
                        budget.met ? Lead{"within budget: ", Ink::green} : Lead{"over budget: ", Ink::red},
                        budget.message, kIndent);
    for (const auto& [finding, by] : judgement.suppressed) {
        write_paragraph(out, style, {"suppressed: ", Ink::faint},
                        fmt::format("{} at {}, by {}", finding_title(finding),
                                    core::place_of(subject.trace, finding.evidence[0].call), by.where),
                        kIndent, Ink::faint);
    }
    for (const core::Suppression& unused : judgement.unused_suppressions)
        write_paragraph(out, style, {"unused suppression: ", Ink::faint}, unused.where, kIndent, Ink::faint);
    if (shown < judgement.findings.size())
        write_paragraph(
            out, style, {"not shown: ", Ink::yellow},
            count_of(judgement.findings.size() - shown, "finding") + " outside this stretch of time",
            kIndent);
}

/// "3 of 8 processes: rank 0, rank 1, rank 5".
std::string affected(const Trace& trace, const std::vector<core::ProcessId>& processes) {
    constexpr size_t kMostNamed = 8;
    if (processes.size() == trace.processes.size()) return fmt::format("all {} processes", processes.size());
    std::string text = fmt::format("{} of {} processes", processes.size(), trace.processes.size());
    for (size_t i = 0; i < std::min(processes.size(), kMostNamed); ++i)
        text += (i == 0 ? ": " : ", ") + process_name(trace, processes[i]);
    return processes.size() > kMostNamed ? text + ", …" : text;
}

void write_verdict(const Subject& subject, bool program_failed, std::ostream& out, const TextStyle& style) {
    const Trace& trace = subject.trace;
    const std::vector<Finding>& findings = subject.judgement.findings;
    const bool recorded = trace.origin == Trace::Origin::recording;
    Lead verdict{"No findings. ", Ink::green};
    if (!findings.empty()) {
        verdict = {tally(findings) + ". ",
                   ink_of(std::ranges::max(findings, {}, &Finding::severity).severity)};
    } else if (std::ranges::any_of(trace.gaps, &core::Gap::hides_faults)) {
        verdict = {"No findings, but too little was recorded to judge. ", Ink::yellow};
    } else if (program_failed) {
        verdict = {"No findings, but the program failed. ", Ink::yellow};
    } else if (!std::ranges::all_of(subject.judgement.budgets, &core::BudgetResult::met)) {
        verdict = {"No findings, but over budget. ", Ink::red};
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

void write_text_finding(const Trace& trace, const Finding& finding, std::ostream& out,
                        const TextStyle& style) {
    write_paragraph(out, style, {finding_title(finding) + ": ", ink_of(finding.severity)}, finding.message,
                    kIndent, Ink::bold);
    write_evidence(trace, finding.evidence, out, style);
    if (finding.processes.size() > 1)
        write_paragraph(out, style, {"  in: ", Ink::faint}, affected(trace, finding.processes), 6,
                        Ink::faint);
    if (!finding.fix.empty()) write_paragraph(out, style, {"  fix: ", Ink::green}, finding.fix, 7);
}

void write_text_verdict(const Subject& subject, std::ostream& out, const TextStyle& style) {
    const std::vector<core::Outcome> outcomes = core::failed_outcomes(subject.trace);
    for (const core::Outcome& outcome : outcomes) {
        write_paragraph(out, style, {"failed: ", Ink::red}, outcome.message, kIndent, Ink::bold);
        write_evidence(subject.trace, outcome.evidence, out, style);
        out << '\n';
    }
    for (const core::Gap& gap : subject.trace.gaps)
        write_paragraph(out, style, {"not covered: ", Ink::yellow}, gap.message, kIndent);
    write_rules(subject, subject.findings().size(), out, style);
    write_verdict(subject, !outcomes.empty(), out, style);
}

void write_text_findings(const Subject& subject, std::ostream& out, const TextStyle& style) {
    for (const Finding& finding : subject.findings()) {
        write_text_finding(subject.trace, finding, out, style);
        out << '\n';
    }
    write_text_verdict(subject, out, style);
}

void write_text_report(const Subject& subject, std::ostream& out, const TextStyle& style) {
    const Trace& trace = subject.trace;
    write_text_findings(subject, out, style);
    const auto [focus, analysis] = write_overview(trace, {subject.focus, core::analyze(trace, subject.focus)},
                                                  "The rest of this report", out, style);
    write_time_tables(trace, analysis, focus, out, style);
    // In a terminal, the tables have pushed the findings out of sight.
    const std::vector<Finding> findings = subject.findings();
    if (!findings.empty() && !trace.nodes.empty())
        out << '\n' << paint(tally(findings) + " at the top of this report.", Ink::bold, style) << '\n';
}

}  // namespace graphlens::exporters
