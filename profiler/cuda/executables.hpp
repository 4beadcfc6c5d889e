#pragma once

namespace graphlens::profiler {

/// Whether a graph has been instantiated for kernels to launch.
bool any_graph_is_for_device_launch();

}  // namespace graphlens::profiler
