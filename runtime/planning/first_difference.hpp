#pragma once

#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

/// Names the first step whose results differ between two images of an arena that reuses no space.
std::optional<std::string> first_difference(const Stage& stage, const std::string& eager,
                                            const std::string& replayed);

}  // namespace graphlens::runtime
