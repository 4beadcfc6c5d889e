#pragma once

#include <ostream>
#include <vector>

#include "core/checks/finding.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// Each place with its source line, label and callers, then the time and NVTX range of the first.
void write_evidence(const core::Trace& trace, const std::vector<core::Evidence>& evidence, std::ostream& out,
                    const TextStyle& style);

}  // namespace graphlens::exporters
