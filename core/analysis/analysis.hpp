#pragma once

#include "core/analysis/boundaries.hpp"
#include "core/analysis/critical_path.hpp"
#include "core/analysis/gpu_use.hpp"
#include "core/analysis/graph_costs.hpp"
#include "core/analysis/timing.hpp"

namespace graphlens::core {

/// Everything that a report says about time.
struct Analysis {
    Timing timing;
    std::vector<Boundary> boundaries;
    std::vector<Round> rounds;
    GpuUse gpu;
    GraphCosts costs;
    std::vector<EagerTwin> twins;

    Times eager_time(GraphId graph) const {
        for (const EagerTwin& twin : twins) {
            if (twin.graph == graph) return twin.eager;
        }
        return {};
    }
};

inline Analysis analyze(const Trace& trace, const Focus& focus = {}) {
    Analysis analysis{analyze_timing(trace, focus), find_boundaries(trace, focus), find_rounds(trace, focus)};
    analysis.gpu = gpu_use(trace, analysis.timing, focus);
    analysis.costs = graph_costs(trace, focus);
    analysis.twins = find_eager_twins(trace, analysis.timing);
    return analysis;
}

}  // namespace graphlens::core
