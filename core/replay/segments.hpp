#pragma once

#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// Fills Trace::segments, and each launch's and eager work's segment. A program that does not name its
/// segments through NVTX gets one for each executable graph, and one for each stretch of work between
/// launches.
void find_segments(Trace& trace);

}  // namespace graphlens::core::replay
