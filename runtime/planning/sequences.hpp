#pragma once

#include "runtime/ir/step.hpp"

namespace graphlens::runtime {

/// Turns each run of very small kernels, such as a loop's counters, into one KernelSequence.
void sequence_small_kernels(Block& block);

}  // namespace graphlens::runtime
