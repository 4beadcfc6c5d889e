#include <fmt/core.h>

#include <sstream>

#include "core/analysis/outcome.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/escaping.hpp"
#include "exporters/formats.hpp"
#include "exporters/text_report.hpp"

namespace graphlens::exporters {
namespace {

/// A case fails exactly where `check` does.
class Suite {
public:
    enum class Result : uint8_t { passed, failed, skipped };

    /// `text` is printable, but may have several lines.
    void add(std::string_view group, std::string_view name, Result result, std::string_view message = {},
             std::string_view text = {}) {
        ++tests_;
        failures_ += result == Result::failed ? 1 : 0;
        skipped_ += result == Result::skipped ? 1 : 0;
        const std::string quoted = markup_text(printable(message));
        cases_ += fmt::format(R"(    <testcase classname="graphlens.{}" name="{}">)", group,
                              markup_text(printable(name)));
        if (result == Result::failed) {
            cases_ += fmt::format(R"(<failure message="{}">{}</failure>)", quoted,
                                  text.empty() ? quoted : markup_text(text));
        } else if (result == Result::skipped) {
            cases_ += fmt::format(R"(<skipped message="{}"/>)", quoted);
        } else if (!message.empty()) {
            cases_ += fmt::format("<system-out>{}</system-out>", text.empty() ? quoted : markup_text(text));
        }
        cases_ += "</testcase>\n";
    }

    void write(std::string_view title, std::ostream& out) const {
        const std::string counts =
            fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", tests_, failures_, skipped_);
        out << fmt::format(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite name=\"{1}\" "
            "{0}>\n{2}  </testsuite>\n</testsuites>\n",
            counts, markup_text(printable(title)), cases_);
    }

private:
    std::string cases_;
    size_t tests_ = 0;
    size_t failures_ = 0;
    size_t skipped_ = 0;
};

using Result = Suite::Result;

Result failed_if(bool failed) { return failed ? Result::failed : Result::passed; }

void add_check(const Subject& subject, const std::vector<core::Finding>& findings, std::string_view id,
               Suite& suite) {
    const auto name = [&](const core::Finding& finding) {
        const std::string place = core::place_of(subject.trace, finding.evidence[0].call);
        return place.empty() ? finding.id : fmt::format("{} at {}", id, place);
    };
    bool found = false;
    for (const core::Finding& finding : findings) {
        if (finding.id != id) continue;
        found = true;
        std::ostringstream text;
        write_text_finding(subject.trace, finding, text);
        suite.add("checks", name(finding), failed_if(finding.severity >= subject.judgement.fail_on),
                  finding.message, text.view());
    }
    for (const auto& [finding, by] : subject.judgement.suppressed) {
        if (finding.id != id) continue;
        found = true;
        suite.add("checks", name(finding), Result::skipped, "suppressed by " + by.where);
    }
    if (found) return;
    if (subject.trace.origin == core::Trace::Origin::recording)
        suite.add("checks", id, Result::passed);
    else
        suite.add("checks", id, Result::skipped, "only a trace can be checked");
}

}  // namespace

void write_junit(const Subject& subject, std::ostream& out) {
    Suite suite;
    const std::vector<core::Finding> findings = subject.findings();
    for (const std::string_view id : core::finding_ids()) add_check(subject, findings, id, suite);
    for (const core::BudgetResult& budget : subject.judgement.budgets)
        suite.add("budgets", budget.name, failed_if(!budget.met), budget.message);

    std::string failures;
    for (const core::Outcome& outcome : core::failed_outcomes(subject.trace))
        failures += (failures.empty() ? "" : "; ") + outcome.message;
    suite.add("run", "the program ran well", failed_if(!failures.empty()), failures);
    std::string gaps;
    for (const core::Gap& gap : subject.trace.gaps) {
        if (gap.hides_faults) gaps += (gaps.empty() ? "" : "; ") + gap.message;
    }
    suite.add("run", "the recording can be judged", failed_if(!gaps.empty()), gaps);
    suite.write(subject.title.empty() ? "graphlens" : subject.title, out);
}

}  // namespace graphlens::exporters
