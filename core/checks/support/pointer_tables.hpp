#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

/// An address that a node can reach between two orders.
struct HeldAddress {
    Use use;
    Order from = 0;
    Order until = kNever;
};

/// The pointers in tables that the host uploads, in a graph or outside one.
class PointerTables {
public:
    explicit PointerTables(const Trace& trace);

    /// The entries of the table that a node uploads, and of uploaded tables that its arguments point to.
    std::vector<HeldAddress> reached_by(const Binding& binding) const;

private:
    struct Version {
        const HostSample* sample;
        Order until = kNever;
    };

    void follow_uploads();

    const Trace& trace_;
    std::map<std::tuple<ProcessId, uint64_t, uint64_t>, std::vector<Version>>
        on_host_;  ///< By address and size.
    std::map<BufferId, std::vector<Version>> on_device_;
};

}  // namespace graphlens::core::checks
