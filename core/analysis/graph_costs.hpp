#pragma once

#include <vector>

#include "core/analysis/timing.hpp"

namespace graphlens::core {

/// The host's time for building and launching graphs.
struct HostCosts {
    Times capture;  ///< From its beginning to its end, the program's own code included.
    Times instantiation;
    Times update;
    Times first_launch;  ///< The call that launches an executable graph for the first time, and uploads it.
    Times launch;        ///< Every later call.
};

struct GraphCosts {
    HostCosts all;
    std::vector<HostCosts> by_graph;  ///< By GraphId.
};

GraphCosts graph_costs(const Trace& trace, const Focus& focus = {});

/// How long a graph's work took when the program ran the same kernels, in the same order, outside any graph,
/// as it does to warm up. The first such run loads the kernels and is left out.
struct EagerTwin {
    GraphId graph;
    Times eager;
};

/// Looks for the twins of the costliest graphs, in the whole trace.
std::vector<EagerTwin> find_eager_twins(const Trace& trace, const Timing& timing);

}  // namespace graphlens::core
