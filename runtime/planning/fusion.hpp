#pragma once

#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

/// Removes steps that `results` do not need and, if the options allow, merges the rest into as few as pays.
void optimize(Block& steps, const Values& results, const Planner& planner);

}  // namespace graphlens::runtime
