#pragma once

#include "profiler/cuda/api_call.hpp"

/// Attaches CUPTI for the launches whose nodes were asked to be timed, and detaches it afterwards.
namespace graphlens::profiler {

/// These surround each watched call.
void enter_timing_window(ThreadRecorder& thread, const ApiEvent& event);
void leave_timing_window(const ApiEvent& event, CUresult result);

}  // namespace graphlens::profiler
