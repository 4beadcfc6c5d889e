#pragma once

#include "runtime/planning/stage.hpp"
#include "runtime/planning/uses.hpp"

namespace graphlens::runtime {

/// Replaces library calls, with the kernels around them, by single kernels of our own where those are
/// quicker: attention, small products and convolutions, depthwise convolutions, and products of a few rows.
/// Returns whether any became a plain kernel.
bool choose_own_kernels(Uses& uses, const Planner& planner);

}  // namespace graphlens::runtime
