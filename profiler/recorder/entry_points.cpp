// The only symbols that the injected library exports. The driver and NVTX find them by these names.

#include "profiler/cuda/cupti.hpp"
#include "profiler/recorder/nvtx.hpp"
#include "profiler/recorder/recorder.hpp"

using graphlens::profiler::start_recording;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

[[gnu::visibility("default")]] int InitializeInjection() noexcept {
    if (start_recording()) graphlens::profiler::attach_cupti();
    return 1;  // Anything else would fail the program's cuInit.
}

[[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    const void* (*get_export_table)(unsigned)) noexcept {
    return static_cast<int>(start_recording() && graphlens::profiler::attach_nvtx_ranges(get_export_table));
}

[[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(void* module) noexcept {
    return static_cast<int>(start_recording() && graphlens::profiler::attach_nvtx_memory(module));
}
}
// NOLINTEND(readability-identifier-naming)
