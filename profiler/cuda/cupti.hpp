#pragma once

#include <cuda.h>

#include <cstdint>

/// The front end that learns of calls, nodes and timings from CUPTI.
namespace graphlens::profiler {

/// Subscribes, or records why it cannot.
void attach_cupti();

/// The id that CUPTI's timings give this node.
uint64_t timing_id_of(CUgraphNode node);

}  // namespace graphlens::profiler
