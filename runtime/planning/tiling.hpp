#pragma once

#include "runtime/ir/step.hpp"

namespace graphlens::runtime {

/// With this much shared memory, a block of the next kernel fits beside one that still runs.
inline constexpr int64_t kMostSharedBytes = 96 << 10;

/// The weights as the kernel wants them, whatever its tiling.
Value pack_weights(const Contraction& problem);
/// One of those, if they have 16 bits.
Expr load_packed_weight(const Value& packed, const Expr& column, const Expr& k);

/// The quickest on Hopper by a model of its time, or nothing if a library is likely to be quicker.
/// `saves_a_kernel`: the library would need a second one to finish the sums.
std::optional<Tiling> choose_tiling(const Contraction& problem, bool saves_a_kernel);

}  // namespace graphlens::runtime
