#include <fmt/core.h>

#include <cctype>

#include "core/analysis/outcome.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/formats.hpp"
#include "exporters/json.hpp"

namespace graphlens::exporters {
namespace {

namespace fs = std::filesystem;

/// In SARIF's plain text, square brackets make links.
Json message(std::string_view text) {
    std::string plain;
    for (const char next : printable(text)) {
        if (next == '[' || next == ']') plain += '\\';
        plain += next;
    }
    return {{"text", plain}};
}

std::string uri_path(std::string_view path) {
    std::string uri;
    for (const char next : path) {
        const auto byte = static_cast<unsigned char>(next);
        const bool plain = byte < 0x80 && (std::isalnum(byte) != 0 ||
                                           std::string_view("/-._~").find(next) != std::string_view::npos);
        uri += plain ? std::string(1, next) : fmt::format("%{:02X}", byte);
    }
    return uri;
}

/// Code review wants paths from the root of the repository, which may have lain elsewhere when the program
/// ran. So the user's file is named by the longest end of its path that exists under the current folder.
Json artifact(const fs::path& file, core::Owner owner) {
    const fs::path whole = file.lexically_normal();
    for (auto start = whole.begin(); owner == core::Owner::user && start != whole.end(); ++start) {
        fs::path end;
        for (auto part = start; part != whole.end(); ++part) end /= *part;
        std::error_code ignored;
        if (end.is_relative() && *start != ".." && fs::is_regular_file(end, ignored))
            return {{"uri", uri_path(end.string())}, {"uriBaseId", "%SRCROOT%"}};
    }
    return {{"uri", (whole.is_absolute() ? "file://" : "") + uri_path(whole.string())}};
}

Json location(const core::Frame& frame) {
    Json json = Json::object();
    const std::string& file = frame.line != 0 ? frame.file : frame.binary;
    if (!file.empty()) json["physicalLocation"]["artifactLocation"] = artifact(file, frame.owner);
    if (!file.empty() && frame.line != 0)
        json["physicalLocation"]["region"] = {{"startLine", frame.line},
                                              {"snippet", {{"text", frame.source_text}}}};
    if (!frame.function.empty())
        json["logicalLocations"][0] = {{"name", frame.function}, {"kind", "function"}};
    return json;
}

Json result(const core::Trace& trace, const core::Finding& finding) {
    Json json{{"ruleId", finding.id},
              {"level", core::severity_name(finding.severity)},
              {"message", message(fmt::format("{}. Fix: {}.", finding.message, finding.fix))}};
    for (size_t i = 0; i < finding.evidence.size(); ++i) {
        const core::Evidence& evidence = finding.evidence[i];
        if (!evidence.call.stack) continue;
        const std::vector<core::FrameId> frames =
            core::frames_of(trace, core::shown_part(trace, evidence.call.stack));
        Json place = location(trace.frames[frames[0]]);
        place["id"] = i;
        place["message"] = message(evidence.label);
        json[json.contains("locations") ? "relatedLocations" : "locations"].push_back(std::move(place));
        Json stack{{"message", message(fmt::format("{}. {}", i + 1, evidence.label))}};
        for (const core::FrameId frame : frames)
            stack["frames"].push_back({{"location", location(trace.frames[frame])}});
        json["stacks"].push_back(std::move(stack));
    }
    return json;
}

Json rule(std::string_view id) {
    return {
        {"id", id},
        {"help", message(fmt::format("`graphlens explain {}` says what this means and how to fix it.", id))}};
}

Json invocation(const Subject& subject) {
    Json json{{"executionSuccessful", std::ranges::none_of(subject.trace.gaps, &core::Gap::hides_faults)}};
    const auto notify = [&](bool error, const std::string& text) {
        json["toolExecutionNotifications"].push_back(
            {{"level", error ? "error" : "note"}, {"message", message(text)}});
    };
    for (const core::Outcome& outcome : core::failed_outcomes(subject.trace)) notify(true, outcome.message);
    for (const core::BudgetResult& budget : subject.judgement.budgets) notify(!budget.met, budget.message);
    for (const core::Gap& gap : subject.trace.gaps) notify(gap.hides_faults, gap.message);
    return json;
}

}  // namespace

void write_sarif(const Subject& subject, std::ostream& out) {
    Json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
    Json& run = log["runs"][0];
    run["tool"]["driver"] = {{"name", "graphlens"},
                             {"version", GRAPHLENS_VERSION},
                             {"rules", array_of(core::finding_ids(), rule)}};
    run["invocations"][0] = invocation(subject);
    run["results"] = array_of(subject.findings(),
                              [&](const core::Finding& finding) { return result(subject.trace, finding); });
    for (const auto& [finding, by] : subject.judgement.suppressed) {
        run["results"].push_back(result(subject.trace, finding));
        run["results"].back()["suppressions"][0] = {{"kind", "external"}, {"justification", by.where}};
    }
    write_json(log, out);
}

}  // namespace graphlens::exporters
