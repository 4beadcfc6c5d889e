#pragma once

#include <vector>

#include "core/analysis/timing.hpp"

namespace graphlens::core {

/// The chain of dependent nodes that takes longest, by their median times. Without times, the longest chain.
struct CriticalPath {
    /// In order. A node with bodies is followed by the path through the body that costs most.
    std::vector<NodeId> nodes;
    Time length = 0;  ///< Of one launch, without the pauses between nodes. 0 if no node was timed.
    Time work = 0;    ///< Of all nodes in one launch. More than `length` where branches run side by side.
};

CriticalPath critical_path(const Trace& trace, const Timing& timing, GraphId graph);

}  // namespace graphlens::core
