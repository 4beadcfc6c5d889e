#pragma once

#include "runtime/ir/builder.hpp"

namespace graphlens::runtime {

/// Removes steps that `results` do not need and, with `fuse`, merges the rest into as few as pays.
void optimize(Block& steps, const Values& results, bool fuse);

}  // namespace graphlens::runtime
