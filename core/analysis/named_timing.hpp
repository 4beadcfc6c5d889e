#pragma once

#include "core/analysis/node_timing.hpp"

namespace graphlens::core {

/// Does what time_nodes does and, beside it, fills the times of operators and NVTX scopes, but not their
/// shares. `timing` has the times of its graphs and segments.
void time_nodes_and_names(const TracedLaunches& traced, const EagerRuns& eager, Timing& timing);

}  // namespace graphlens::core
