#pragma once

#include "core/analysis/boundaries.hpp"
#include "core/analysis/critical_path.hpp"
#include "core/analysis/gpu_use.hpp"
#include "core/analysis/graph_costs.hpp"
#include "core/analysis/rounds.hpp"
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

Analysis analyze(const Trace& trace, const Focus& focus = {});

}  // namespace graphlens::core
