#pragma once

#include <vector>

#include "core/checks/finding.hpp"

namespace graphlens::core::checks {

/// An address that a graph still held when it was launched, after its buffer was gone.
struct StaleUse {
    const Binding* binding = nullptr;
    Use use;
    Call freed;
    LaunchId launch;  ///< The first such launch.
    size_t launches = 0;
    BufferId successor;  ///< What had the address at that launch.

    /// Whether it is the host's side of a copy node.
    bool copied_on_host = false;
};

/// One for each executable graph and buffer.
std::vector<StaleUse> find_stale_uses(const Trace& trace);

}  // namespace graphlens::core::checks
