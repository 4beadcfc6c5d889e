#pragma once

#include <ostream>

#include "core/analysis/processes.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

/// An analysis, with what it is of.
struct Overview {
    core::Focus focus;
    core::Analysis analysis;
};

/// The few figures that matter most. Several processes are ranked first, and the figures are then of the
/// slowest, as is whatever `narrowed` names for the reader. Returns what they are of.
Overview write_overview(const core::Trace& trace, Overview all, std::string_view narrowed, std::ostream& out,
                        const TextStyle& style);

}  // namespace graphlens::exporters
