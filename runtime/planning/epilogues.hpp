#pragma once

#include "runtime/planning/uses.hpp"

namespace graphlens::runtime {

/// Moves the bias, scaled residual and ReLU that follow a convolution or matrix product into its library
/// call.
void fuse_epilogues(Uses& uses);

}  // namespace graphlens::runtime
