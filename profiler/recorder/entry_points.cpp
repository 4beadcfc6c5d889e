// The only symbols that the injected library exports. The driver, NVTX, the wrappers and the linked
// recorder find them by these names.

#include "profiler/cupti/front_end.hpp"
#include "profiler/cupti/timing.hpp"
#include "profiler/light/front_end.hpp"
#include "profiler/recorder/nvtx.hpp"
#include "profiler/recorder/recorder.hpp"

using namespace graphlens::profiler;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

[[gnu::visibility("default")]] int InitializeInjection() noexcept {
    if (start_recording()) attach_cupti();
    return 1;  // Anything else would fail the program's cuInit.
}

[[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    const void* (*get_export_table)(unsigned)) noexcept {
    return static_cast<int>(start_recording() && attach_nvtx_ranges(get_export_table));
}

[[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(void* module) noexcept {
    return static_cast<int>(start_recording() &&
                            (attach_nvtx_memory(module) || attach_nvtx_payloads(module)));
}

[[gnu::visibility("default")]] WatchFunction InitializeInjectionWrappers(const char* const* symbols,
                                                                         size_t count) noexcept {
    return start_recording() ? attach_wrappers({symbols, count}) : nullptr;
}

[[gnu::visibility("default")]] void GraphlensIgnoreThread(bool ignored) noexcept {
    ThreadRecorder::ignore(ignored);
}

[[gnu::visibility("default")]] void GraphlensSettleTiming() noexcept {
    ThreadRecorder::observe([](ThreadRecorder& /*thread*/) { settle_timing(); });
}
}
// NOLINTEND(readability-identifier-naming)
