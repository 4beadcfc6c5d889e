#pragma once

#include <ostream>

#include "exporters/subject.hpp"

namespace graphlens::exporters {

/// What `report` and `check` print with --format json. docs/reports.md lists the fields.
void write_json_report(const Subject& subject, std::ostream& out);

}  // namespace graphlens::exporters
