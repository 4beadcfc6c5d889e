#pragma once

#include <ostream>

#include "core/analysis/processes.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// The few figures that matter most. Writes nothing if the GPU had no work.
void write_summary(const core::Trace& trace, const core::Analysis& analysis, const core::Focus& focus,
                   std::ostream& out, const TextStyle& style);

void write_processes(const core::Trace& trace, const std::vector<core::ProcessTimes>& processes,
                     std::ostream& out, const TextStyle& style);

}  // namespace graphlens::exporters
