#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "profiler/cupti/sampler.hpp"

/// Turns CUPTI's activity records into timings.
namespace graphlens::profiler {

/// The trace's id for the call that CUPTI knows by this one. None drops its timings.
using Correlate = std::optional<uint32_t> (*)(uint32_t correlation);

/// Returns why it could not, or "".
std::string start_activities(Tracing tracing, Correlate correlate);

Tracing current_tracing();

/// As far as CUPTI has handed them over.
uint64_t count_of_timed_nodes();

/// One thread at a time. CUPTI crashes if it is to time a launch as a whole, and was not set to when the
/// graph was instantiated.
void set_tracing(Tracing tracing);

/// Call it for each launch, with CUPTI's id of the call.
void note_launch(uint64_t executable, uint32_t correlation);
void note_destruction(uint64_t executable);

/// Records the timings of finished work. With `all`, those of unfinished work are lost.
void flush_timings(bool all);

}  // namespace graphlens::profiler
