#pragma once

#include "runtime/ir/step.hpp"

namespace graphlens::runtime {

/// Products of one matrix with several constants, such as attention's Q, K and V, become slices of one
/// product.
void merge_parallel_products(Block& block, bool tiles_small_products);

}  // namespace graphlens::runtime
