#pragma once

#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

/// What no way of running a plan's steps can avoid. A loop's body counts once.
struct Floor {
    double bytes = 0;  ///< Of inputs, outputs, and the weights of convolutions and products.
    double operations = 0;
    size_t steps = 0;
    size_t critical_path = 0;
};

Floor floor_of(const Stage& stage);

}  // namespace graphlens::runtime
