#pragma once

#include <ostream>
#include <vector>

#include "core/checks/finding.hpp"

namespace graphlens::exporters {

/// What `report` and `check` print with --format json. docs/reports.md lists the fields.
void write_json_report(const core::Trace& trace, const std::vector<core::Finding>& findings,
                       std::ostream& out);

}  // namespace graphlens::exporters
