#pragma once

#include <ostream>
#include <string>

#include "core/analysis/analysis.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// A longer table shows only its kTopRows costliest rows, unless the style asks for all.
inline constexpr size_t kLongestTimedTable = 40;
inline constexpr size_t kLongestTable = 300;
inline constexpr size_t kTopRows = 20;

/// The tables from segments down to nodes, with the times that the trace has.
void write_time_tables(const core::Trace& trace, const core::Analysis& analysis, const core::Focus& focus,
                       std::ostream& out, const TextStyle& style);

/// The line of the program that a boundary is named by, or its eager segment if the program names that.
/// Empty between two named graphs of a program without line tables.
std::string cause_of(const core::Trace& trace, const core::Boundary& boundary);

}  // namespace graphlens::exporters
