#include "profiler/cuda/cupti.hpp"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "profiler/cuda/api_call.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/nodes.hpp"

namespace graphlens::profiler {
namespace {

#define CUPTI_FUNCTIONS(X)                    \
    X(cuptiActivityEnable)                    \
    X(cuptiActivityFlushAll)                  \
    X(cuptiActivityGetNextRecord)             \
    X(cuptiActivityGetNumDroppedRecords)      \
    X(cuptiActivityRegisterCallbacks)         \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiEnableCallback)                    \
    X(cuptiGetCallbackName)                   \
    X(cuptiGetGraphNodeId)                    \
    X(cuptiGetResultString)                   \
    X(cuptiSubscribe)

struct Cupti {
    CUPTI_FUNCTIONS(GRAPHLENS_DECLARE_FUNCTION)
};
Cupti cupti;

/// By callback id. Filled before each callback is enabled, and never destroyed.
std::vector<ApiFunction>& functions_of(CUpti_CallbackDomain domain) {
    constexpr size_t kRoomForNewerReleases = 256;
    static auto& driver_api =
        *new std::vector<ApiFunction>(CUPTI_DRIVER_TRACE_CBID_SIZE + kRoomForNewerReleases);
    static auto& runtime_api =
        *new std::vector<ApiFunction>(CUPTI_RUNTIME_TRACE_CBID_SIZE + kRoomForNewerReleases);
    return domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_api : runtime_api;
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
    const auto* data = static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
    if (data == nullptr || data->node == nullptr) return;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) on_node_created(data->node, data->graph);
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) on_node_cloned(data->node, data->originalNode);
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) on_node_destroyed(data->node);
}

void on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (data == nullptr) return;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
            return;
        }
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        const ApiEvent event{functions_of(domain).at(id), call.functionParams, call.context,
                             call.correlationId};
        const auto* result = static_cast<const CUresult*>(call.functionReturnValue);
        call.callbackSite == CUPTI_API_ENTER
            ? enter_api(thread, event)
            : exit_api(thread, event, result != nullptr ? *result : CUDA_SUCCESS);
    });
}

void enable_callbacks(CUpti_SubscriberHandle subscriber) {
    for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
        std::vector<ApiFunction>& functions = functions_of(domain);
        for (uint32_t id = 1; id < functions.size(); ++id) {
            const char* symbol = nullptr;
            if (cupti.cuptiGetCallbackName(domain, id, &symbol) != CUPTI_SUCCESS || symbol == nullptr)
                continue;
            functions[id] = make_api_function(symbol);
            if (!is_trivial(functions[id].name)) cupti.cuptiEnableCallback(1, subscriber, domain, id);
        }
    }
    for (const auto id : {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                          CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING}) {
        cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    }
}

struct TimingColumns {
    std::vector<uint32_t> correlation;
    std::vector<uint64_t> timing_id;
    std::vector<int64_t> start;
    std::vector<int64_t> duration;
    uint64_t previous_start = 0;

    template <class Activity>
    void add(const CUpti_Activity* record) {
        const auto& activity = *reinterpret_cast<const Activity*>(record);
        if (activity.start == 0 || activity.end < activity.start) return;  // It never finished.
        correlation.push_back(activity.correlationId);
        timing_id.push_back(activity.graphNodeId);
        start.push_back(static_cast<int64_t>(activity.start - std::exchange(previous_start, activity.start)));
        duration.push_back(static_cast<int64_t>(activity.end - activity.start));
    }
};

void on_buffer_requested(uint8_t** buffer, size_t* size, size_t* most_records) {
    constexpr size_t kBufferBytes = 1U << 20U;
    *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
    *size = *buffer != nullptr ? kBufferBytes : 0;
    *most_records = 0;
}

void on_buffer_completed(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/,
                         size_t valid_bytes) {
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        TimingColumns columns;
        for (CUpti_Activity* record = nullptr;
             cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS;) {
            if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
                columns.add<CUpti_ActivityKernel10>(record);
            if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) columns.add<CUpti_ActivityMemcpy6>(record);
            if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) columns.add<CUpti_ActivityMemset4>(record);
        }
        thread.emit([&](auto& builder) {
            return format::CreateTimingsDirect(builder, &columns.correlation, &columns.timing_id,
                                               &columns.start, &columns.duration);
        });
        size_t dropped = 0;
        cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
        if (dropped > 0) thread.emit_gap("CUPTI dropped " + std::to_string(dropped) + " timings", false);
    });
    std::free(buffer);
}

void flush_timings() {
    if (active_spool() != nullptr) cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

CUptiResult enable_timings() {
    CUptiResult result =
        cupti.cuptiActivityRegisterTimestampCallback([] { return static_cast<uint64_t>(format::now()); });
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed);
    for (const auto kind :
         {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
        if (result == CUPTI_SUCCESS) result = cupti.cuptiActivityEnable(kind);
    }
    static_cast<void>(std::atexit(flush_timings));
    return result;
}

std::string result_text(CUptiResult result) {
    const char* text = "an unknown error";
    cupti.cuptiGetResultString(result, &text);
    return text;
}

/// Returns why it could not, or "".
std::string subscribe() {
    constexpr const char* kCuptiName = "libcupti.so.13";  // The program's own copy, if it has loaded one.
    if (const char* missing = load_driver())
        return std::string("the driver is older than CUDA 13: it lacks ") + missing;
    FunctionLoader load(dlopen(kCuptiName, RTLD_LAZY));
    Cupti& table = cupti;
    CUPTI_FUNCTIONS(GRAPHLENS_LOAD_FUNCTION)
    if (load.missing() != nullptr)
        return std::string(kCuptiName) + " was not found: add its folder to LD_LIBRARY_PATH";
    CUpti_SubscriberHandle subscriber = nullptr;
    const CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_callback, nullptr);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another profiler or debugger holds CUPTI";
    if (result != CUPTI_SUCCESS) return "CUPTI failed with " + result_text(result);
    enable_callbacks(subscriber);
    return {};
}

}  // namespace

void attach_cupti() {
    static std::atomic_flag attached;
    if (attached.test_and_set()) return;
    forbid_recording_in_forks();
    ThreadRecorder::observe([](ThreadRecorder& thread) {
        if (const std::string obstacle = subscribe(); !obstacle.empty()) {
            thread.emit_gap("no CUDA call was recorded, because " + obstacle, true);
        } else if (const CUptiResult result = enable_timings(); result != CUPTI_SUCCESS) {
            thread.emit_gap("nothing was timed, because CUPTI failed with " + result_text(result), false);
        }
    });
}

uint64_t timing_id_of(CUgraphNode node) {
    uint64_t id = 0;
    cupti.cuptiGetGraphNodeId(node, &id);
    return id;
}

}  // namespace graphlens::profiler
