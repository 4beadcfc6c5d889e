#pragma once

namespace graphlens::profiler {

/// The front end that learns of calls and nodes from CUPTI. It subscribes, or records why it cannot.
void attach_cupti();

}  // namespace graphlens::profiler
