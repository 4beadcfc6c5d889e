#pragma once

namespace graphlens::profiler {

/// Has PyTorch list its pools, if it has taken memory from the driver since it last did.
void note_pools_if_grown();

}  // namespace graphlens::profiler
