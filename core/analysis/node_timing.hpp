#pragma once

#include "core/analysis/timing.hpp"
#include "core/analysis/timing_runs.hpp"

/// The parts of analyze_timing that read the rows of traced launches.
namespace graphlens::core {

/// The traced launches in focus, with the rows of each.
struct TracedLaunches {
    const Trace& trace;
    Focus focus;
    RowsByLaunch rows{trace};
    std::vector<std::vector<LaunchId>> by_graph{trace.graphs.size()};

    template <class Visit>
    void for_each_row(LaunchId launch, Visit visit) const {
        const GpuSpan whole = trace.launches[launch].gpu;
        if (whole.start >= focus.from && whole.end <= focus.to) {
            rows.for_each(launch, visit);
            return;
        }
        rows.for_each(launch, [&](uint32_t row) {
            const Time start = trace.timings.start[row];
            if (focus.overlaps(start, start + trace.timings.duration[row])) visit(row);
        });
    }
};

/// Fills the nodes' times and starts, and the bodies. `timing` has its graphs' times.
void time_nodes(const TracedLaunches& traced, Timing& timing);

}  // namespace graphlens::core
