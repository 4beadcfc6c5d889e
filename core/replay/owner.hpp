#pragma once

#include "core/model/code.hpp"

namespace graphlens::core::replay {

/// Judges by a frame's binary, file and function.
Owner owner_of(const Frame& frame);

/// Whether a frame belongs to the driver or CUPTI, which stand between every call and the recorder.
bool is_driver_frame(const Frame& frame);

}  // namespace graphlens::core::replay
