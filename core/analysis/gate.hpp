#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/suppressions.hpp"

namespace graphlens::core {

/// What a source must meet. With several processes, each must meet the budgets by itself.
struct Rules {
    Severity fail_on = Severity::warning;
    std::vector<Suppression> suppressions;
    std::optional<uint64_t> max_segments;
    std::optional<double> min_graph_coverage;  ///< From 0 to 1: GpuUse::share_in_graphs.
    std::optional<uint64_t> max_recaptures;
};

struct BudgetResult {
    std::string name;  ///< As its option: "max-segments".
    double limit = 0;
    double value = 0;  ///< Of the process that does worst.
    bool met = true;
    std::string message;
};

struct SuppressedFinding {
    Finding finding;
    Suppression by;
};

struct Judgement {
    std::vector<Finding> findings;  ///< Those that are not suppressed.
    std::vector<SuppressedFinding> suppressed;
    std::vector<Suppression> unused_suppressions;
    std::vector<BudgetResult> budgets;
    Severity fail_on = Severity::warning;

    /// Whether the budgets are met, the program ran well, the recording can be judged, and no finding is as
    /// grave as `fail_on`.
    bool passes(const Trace& trace) const;
};

/// Runs every check, and applies the rules. Throws InputError for a budget that such a source cannot show.
Judgement judge(const Trace& trace, const Rules& rules = {});

/// By process: the graphs that were built by calls whose earlier graph had already been launched.
std::vector<uint64_t> count_recaptures(const Trace& trace);

}  // namespace graphlens::core
