#include "profiler/cupti/library.hpp"

#include <dlfcn.h>

#include "profiler/cupti/leak_guard.hpp"
#include "profiler/recorder/recorder.hpp"

namespace graphlens::profiler {

Cupti cupti;

std::string subscribe(CUpti_SubscriberHandle& subscriber, CUpti_CallbackFunc callback) {
    constexpr const char* kCuptiName = "libcupti.so.13";
    FunctionLoader load(dlopen(kCuptiName, RTLD_LAZY));
    Cupti& table = cupti;
    GRAPHLENS_CUPTI_FUNCTIONS(GRAPHLENS_LOAD_FUNCTION)
    if (load.missing() != nullptr)
        return std::string(kCuptiName).append(" was not found: add its folder to LD_LIBRARY_PATH");
    const CUptiResult result = cupti.cuptiSubscribe(&subscriber, callback, nullptr);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another profiler or debugger holds CUPTI";
    if (result != CUPTI_SUCCESS) return failure_text(result);
    guard_against_cupti_leak();
    return "";
}

std::string failure_text(CUptiResult result) {
    const char* text = "an unknown error";
    cupti.cuptiGetResultString(result, &text);
    return std::string("CUPTI failed with ") + text;
}

uint64_t timing_id_of(CUgraphNode node) {
    uint64_t id = 0;
    if (settings().mode != Mode::light) cupti.cuptiGetGraphNodeId(node, &id);
    return id;
}

}  // namespace graphlens::profiler
