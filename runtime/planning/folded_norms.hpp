#pragma once

#include "runtime/planning/uses.hpp"

namespace graphlens::runtime {

/// Moves each normalization of rows into the 16-bit tiled product that reads it. The product multiplies the
/// raw rows by scaled weights, finds their moments on the way, and normalizes its sums. Other readers
/// normalize for themselves, from those moments.
void fold_normalizations(Uses& uses);

}  // namespace graphlens::runtime
