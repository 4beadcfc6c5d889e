#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/checks/finding.hpp"
#include "core/checks/support/breakage.hpp"
#include "core/checks/support/ordering.hpp"
#include "core/checks/support/stale_uses.hpp"

namespace graphlens::core::checks {

/// Equal for calls that come from the same lines of the program's own code, callers included.
using Site = uint64_t;

/// What several checks need to know of a trace, worked out once.
class Facts {
public:
    explicit Facts(const Trace& trace);

    Site site(const Call& call) const { return call.stack ? sites_[call.stack.index] : 0; }

    /// In the order of their calls.
    std::span<const WorkId> work_on(BufferId buffer) const { return work_on_[buffer.index]; }
    bool in_a_graph(BufferId buffer) const { return in_a_graph_[buffer.index]; }

    /// A warning if that much of the time in which a process uses graphs is a real loss, else a note.
    Severity cost_severity(ProcessId process, Time wasted) const;

    /// "41% of the time in which graphs are used".
    std::string share_of_run(ProcessId process, Time wasted) const;

    std::vector<Breakage> breakages;
    std::vector<StaleUse> stale_uses;
    Unordered unordered;

private:
    std::vector<Site> sites_;
    std::vector<std::vector<WorkId>> work_on_;
    std::vector<bool> in_a_graph_;
    std::vector<Time>
        graph_use_;  ///< By process: from its first instantiation to the end of its last launch.
};

/// The rows, of any table with calls, that come after one order and before another.
template <class Rows>
auto rows_between(const Rows& rows, Order after, Order before) {
    const auto order = [](const auto& row) { return row.call.order; };
    const auto first = std::ranges::upper_bound(rows, after, {}, order);
    return std::span(first, std::ranges::lower_bound(first, rows.end(), before, {}, order));
}

/// An executable's launches after one order and before another.
std::span<const LaunchId> launches_between(const Trace& trace, const Executable& executable, Order after,
                                           Order before);

/// Whether a capture ended with a graph.
bool succeeded(const Capture& capture);

/// The eager work that a capture's own threads submitted while it was under way.
std::vector<const Work*> work_beside(const Trace& trace, const Capture& capture);

/// How many of a graph's nodes do something.
size_t count_work(const Trace& trace, GraphId graph);

}  // namespace graphlens::core::checks
