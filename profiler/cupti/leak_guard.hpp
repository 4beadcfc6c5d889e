#pragma once

namespace graphlens::profiler {

/// Once a thread has instantiated a graph, CUPTI 13.0 to 13.3 lose a block of memory for each kernel that it
/// launches. This has CUPTI use the lost block again. Call it once CUPTI is loaded.
void guard_against_cupti_leak();

}  // namespace graphlens::profiler
