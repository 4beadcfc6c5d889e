#include "tests/gallery/expectations.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "tests/support/environment.hpp"

namespace graphlens::testing {
namespace {

std::string trimmed(const std::string& text) {
    constexpr const char* kSpace = " \t\r\n";
    const size_t first = text.find_first_not_of(kSpace);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

bool is_note(const PlacedFinding& finding) { return finding.severity == "note"; }

std::string describe(const PlacedFinding& finding) {
    return finding.severity + '[' + finding.id + "] in " + finding.file + " at: " + finding.statement;
}

}  // namespace

std::vector<PlacedFinding> expected_findings(const std::string& file, const std::string& text) {
    std::vector<PlacedFinding> findings;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (line.find("expect:") == std::string::npos) continue;
        std::istringstream words(line);
        std::string comment;
        std::string keyword;
        PlacedFinding finding{.file = file};
        words >> comment >> keyword >> std::ws;
        std::getline(words, finding.severity, '[');
        const bool closed = std::getline(words, finding.id, ']').good();
        std::getline(lines, finding.statement);
        finding.statement = trimmed(finding.statement);
        const bool known = finding.severity == "error" || finding.severity == "warning" || is_note(finding);
        if ((comment != "//" && comment != "#") || !known || !closed || finding.statement.empty()) {
            throw std::invalid_argument("malformed expectation: " + line);
        }
        findings.push_back(finding);
    }
    return findings;
}

std::vector<PlacedFinding> reported_findings(const std::string& json) {
    using Pointer = nlohmann::json::json_pointer;
    const auto report = nlohmann::json::parse(json);
    std::vector<PlacedFinding> findings;
    for (const auto& finding : report.at("findings")) {
        const std::filesystem::path file = finding.value(Pointer("/evidence/0/stack/0/file"), "");
        findings.push_back({finding.at("severity"), finding.at("id"), file.filename(),
                            trimmed(finding.value(Pointer("/evidence/0/stack/0/source"), ""))});
    }
    return findings;
}

std::vector<std::string> differences(const std::vector<PlacedFinding>& expected,
                                     std::vector<PlacedFinding> reported) {
    std::vector<std::string> lines;
    for (const PlacedFinding& finding : expected) {
        if (const auto match = std::ranges::find(reported, finding); match != reported.end()) {
            reported.erase(match);
        } else {
            lines.push_back("missing: " + describe(finding));
        }
    }
    for (const PlacedFinding& finding : reported) {
        if (!is_note(finding)) lines.push_back("unexpected: " + describe(finding));
    }
    return lines;
}

::testing::AssertionResult meets_expectations(const Program& program,
                                              const std::filesystem::path& recording) {
    const CommandResult check = run_graphlens({"check", "--format", "json", recording});
    if (check.status > 1) {
        return ::testing::AssertionFailure() << "check ended with status " << check.status << '\n'
                                             << check.err;
    }
    const auto expected = expected_findings(program.file, program.text());
    auto problems = differences(expected, reported_findings(check.out));
    // An empty recording has no findings either. Only the status tells it from a clean one.
    const int status = program.is_correct() && std::ranges::all_of(expected, is_note) ? 0 : 1;
    if (check.status != status) problems.push_back("check should end with status " + std::to_string(status));
    if (problems.empty()) return ::testing::AssertionSuccess();

    auto failure = ::testing::AssertionFailure() << program << '\n';
    for (const std::string& problem : problems) failure << "  " << problem << '\n';
    const CommandResult text = run_graphlens({"check", recording});
    return failure << "--- graphlens check:\n" << text.out << text.err;
}

}  // namespace graphlens::testing
