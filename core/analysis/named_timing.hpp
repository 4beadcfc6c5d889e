#pragma once

#include "core/analysis/node_timing.hpp"

namespace graphlens::core {

/// Fills the times of operators and NVTX scopes, but not their shares. Of `timing`, it reads only graphs and
/// segments.
void time_named_work(const TracedLaunches& traced, const std::vector<EagerRun>& eager, Timing& timing);

}  // namespace graphlens::core
