#pragma once

#include "core/format/records.hpp"
#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// Applies one of the collector's own records. `origin` is the records' clock at Time 0, which it may set.
void apply_to_recording(const format::Record& record, Order order, Trace& trace, Time& origin);

}  // namespace graphlens::core::replay
