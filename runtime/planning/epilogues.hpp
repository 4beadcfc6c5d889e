#pragma once

#include "runtime/planning/uses.hpp"

namespace graphlens::runtime {

/// Moves the bias, scaled residual and ReLU that follow a convolution or matrix product into its library
/// call. A constant scale and shift of a convolution's channels, as in a BatchNormalization, go into its
/// weights and bias.
void fuse_epilogues(Block& block, const Values& results);

}  // namespace graphlens::runtime
