#pragma once

#include <ostream>

#include "core/model/trace.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// A table with more rows than this shows only its costliest, unless the style asks for all.
inline constexpr size_t kLongestTable = 300;
inline constexpr size_t kTopRows = 20;

/// The tables of segments, graphs, operators and nodes, with the times that the trace has.
void write_time_tables(const core::Trace& trace, std::ostream& out, const TextStyle& style);

}  // namespace graphlens::exporters
