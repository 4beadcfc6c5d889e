#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

/// A value that is another in each run of a kernel or a copy.
struct Drift {
    enum class Kind : uint8_t { argument, grid, slice };

    Kind kind = Kind::argument;
    uint32_t position = 0;  ///< The offset in the arguments, or the grid's axis.
    uint32_t bytes = 0;
    bool floating = false;
    bool is_unsigned = false;
    const Use* slice = nullptr;  ///< Of the captured run. The value is how far into its buffer it points.
    uint64_t buffer_start = 0;

    uint64_t bits(const Operation& operation) const;
    std::string value(const Operation& operation) const;
};

/// The by-value arguments and grid sizes that change from each of `runs` to the next, and the addresses that
/// move through one buffer in equal steps. The last run is the captured one. Bytes that may be padding are
/// left out.
std::vector<Drift> find_drifts(const Trace& trace, std::span<const Operation* const> runs);

}  // namespace graphlens::core::checks
