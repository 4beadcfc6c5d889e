#pragma once

#include <span>

#include "profiler/light/wrapped_call.hpp"

namespace graphlens::profiler {

/// The front end that learns of calls from the preloaded wrappers, and needs no CUPTI.
WatchFunction attach_wrappers(std::span<const char* const> symbols);

}  // namespace graphlens::profiler
