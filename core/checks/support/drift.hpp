#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

/// A value that is another in each run of a kernel.
struct Drift {
    bool in_grid = false;
    uint32_t position = 0;  ///< The grid's axis, or the offset in the arguments.
    uint32_t bytes = 0;
    bool floating = false;
    bool is_unsigned = false;

    uint64_t bits(const Operation& operation) const;
    std::string value(const Operation& operation) const;
};

/// The by-value arguments and grid sizes that change from each of `runs` to the next. The last run is the
/// captured one. Addresses, and bytes that may be padding, are left out.
std::vector<Drift> find_drifts(const Trace& trace, std::span<const Operation* const> runs);

}  // namespace graphlens::core::checks
