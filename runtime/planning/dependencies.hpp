#pragma once

#include <span>

#include "runtime/planning/arena.hpp"

namespace graphlens::runtime {

/// For each step, the earlier ones that it must wait for, without those that these wait for themselves.
/// All follow the first step, and the last follows all. Steps that `use_workspace` exclude each other.
std::vector<std::vector<size_t>> find_dependencies(std::span<const Step> steps, const Arena& arena,
                                                   const std::function<bool(size_t step)>& use_workspace);

}  // namespace graphlens::runtime
