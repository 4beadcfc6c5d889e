#pragma once

#include "runtime/gpu/libraries.hpp"

namespace graphlens::runtime {

/// In microseconds, as one node of a chain in a graph, where launching costs what it will in a replay.
/// Use it under exclude_captures().
double median_time(const LibraryLaunch& candidate, cudaStream_t stream);

}  // namespace graphlens::runtime
