#pragma once

#include <ostream>
#include <vector>

#include "core/checks/finding.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// What `report` prints: everything that write_text_findings does, then segments, graphs, operators and
/// nodes.
void write_text_report(const core::Trace& trace, const std::vector<core::Finding>& findings,
                       std::ostream& out, const TextStyle& style = {});

/// What `check` prints: the findings, how the program failed, what was not seen, and a verdict.
void write_text_findings(const core::Trace& trace, const std::vector<core::Finding>& findings,
                         std::ostream& out, const TextStyle& style = {});

}  // namespace graphlens::exporters
