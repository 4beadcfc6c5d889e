#pragma once

namespace graphlens::profiler {

class ThreadRecorder;

/// Follows the blocks of PyTorch's caching allocator, if PyTorch is loaded. Returns whether it does.
/// Call it holding no lock.
bool follow_torch_allocator(ThreadRecorder& thread);

}  // namespace graphlens::profiler
