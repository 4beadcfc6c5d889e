#pragma once

#include <string>

#include "core/analysis/focus.hpp"
#include "core/analysis/gate.hpp"
#include "core/support/progress.hpp"

namespace graphlens::exporters {

/// What a report or an export is of.
struct Subject {
    const core::Trace& trace;
    core::Judgement judgement;
    core::Focus focus;
    core::GraphId graph;  ///< Pictures show only this one, if it is given.
    std::string table;  ///< What a CSV file holds. By default a trace's events, and any other source's nodes.
    std::string title;  ///< The names of the source's files.
    Progress progress;

    /// Those in focus.
    std::vector<core::Finding> findings() const;
};

}  // namespace graphlens::exporters
