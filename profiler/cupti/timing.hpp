#pragma once

#include "profiler/cuda/api_call.hpp"

/// Times the GPU for as long as CUPTI is the front end.
namespace graphlens::profiler {

void start_timing(ThreadRecorder& thread);

/// These surround each call of a driver function.
void enter_timing(ThreadRecorder& thread, const ApiEvent& event);
void leave_timing(const ApiEvent& event);

/// Waits for the current context's work, records its timings, and samples from now on as if from the start.
void settle_timing();

}  // namespace graphlens::profiler
