#pragma once

#include <optional>
#include <string>

#include "core/analysis/analysis.hpp"
#include "core/diff/graph_diff.hpp"

namespace graphlens::core {

struct TimeChange {
    enum class Verdict : uint8_t {
        unknown,  ///< One side has too few timed runs, or only one side is traced.
        same,     ///< Within the noise.
        faster,
        slower,
    };
    Times before;
    Times after;
    Verdict verdict = Verdict::unknown;

    bool is_real() const { return verdict == Verdict::faster || verdict == Verdict::slower; }

    /// Of the median: 0.25 is a quarter slower.
    double change() const {
        return before.median > 0 ? ratio(after.median - before.median, before.median) : 0;
    }
};

std::string_view verdict_name(TimeChange::Verdict verdict);

/// A change is real if the confidence intervals of the medians lie further apart than two runs of one program
/// do.
TimeChange compare_times(const Times& before, const Times& after);

struct GraphDiff {
    Match<GraphId> graphs;
    std::vector<NodeDiff> nodes;         ///< Empty for a graph that was added or removed.
    std::vector<TimeChange> node_times;  ///< One for each of `nodes`.
    TimeChange time;

    /// Whether anything differs but time and opaque bytes.
    bool changed() const;
};

struct Diff {
    std::vector<GraphDiff> graphs;
    TimeChange round;  ///< Of each side's slowest process.
    Match<std::optional<double>> share_in_graphs;
    std::optional<std::pair<size_t, size_t>>
        segments;  ///< How many each side has, if whole sources are compared.

    bool changed() const;

    /// Whether the round or any graph has enough timed runs on both sides.
    bool times_compared() const;
};

/// What a diff must meet.
struct DiffRules {
    std::optional<double> max_slowdown;  ///< Of the round or any graph, where it is beyond doubt: 0.05 is 5%.
    bool fail_on_change = false;
};

/// Why a diff does not pass. What cannot be judged does not pass either.
std::optional<std::string> diff_failure(const Trace& before, const Trace& after, const Diff& diff,
                                        const DiffRules& rules);

/// Compares all graphs of two traces.
Diff diff_traces(const Trace& before, const Trace& after);

/// Compares two graphs, which may be of the same trace.
GraphDiff diff_graphs(const Trace& before_trace, const Timing& before_timing, const Trace& after_trace,
                      const Timing& after_timing, Match<GraphId> graphs);

}  // namespace graphlens::core
