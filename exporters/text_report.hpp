#pragma once

#include <ostream>

#include "exporters/subject.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// What `report` prints: everything that write_text_findings does, then where the time goes. Of several
/// processes, it details the slowest.
void write_text_report(const Subject& subject, std::ostream& out, const TextStyle& style = {});

/// What `check` prints: each finding, then the verdict.
void write_text_findings(const Subject& subject, std::ostream& out, const TextStyle& style = {});

void write_text_finding(const core::Trace& trace, const core::Finding& finding, std::ostream& out,
                        const TextStyle& style = {});

/// How the program failed, what was not seen, budgets and suppressions, and one line that sums it up.
void write_text_verdict(const Subject& subject, std::ostream& out, const TextStyle& style = {});

}  // namespace graphlens::exporters
