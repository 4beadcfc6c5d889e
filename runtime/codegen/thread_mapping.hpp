#pragma once

#include <optional>

#include "runtime/ir/loop_nest.hpp"

namespace graphlens::runtime {

inline constexpr int64_t kWarp = 32;

/// Whether `offset` counts up with `position`, from a multiple of its extent: one access moves the vector.
bool is_contiguous(const Expr& offset, const Expr& position);

/// Shares a kernel's work between lanes, and gives each as wide a vector as leaves the GPU enough threads.
/// With `block`, all of it is for one block of that many threads.
LoopNest map_to_threads(const Kernel& kernel, const ValueInfo& output, std::optional<int64_t> block = {});

}  // namespace graphlens::runtime
