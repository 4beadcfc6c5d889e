#include "profiler/cupti/front_end.hpp"

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include <string>
#include <vector>

#include "profiler/cuda/api_call.hpp"
#include "profiler/cuda/nodes.hpp"
#include "profiler/cupti/library.hpp"
#include "profiler/cupti/timing.hpp"
#include "profiler/recorder/import_patch.hpp"

namespace graphlens::profiler {
namespace {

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
        if (call.callbackSite == CUPTI_API_ENTER) {
            enter_timing(thread, event);
            enter_api(thread, event);
        } else {
            leave_timing(event);
            exit_api(thread, event, result != nullptr ? *result : CUDA_SUCCESS);
        }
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

void note_rival(const char* message, bool hides_faults) {
    ThreadRecorder::observe([&](ThreadRecorder& thread) { thread.emit_gap(message, hides_faults); });
}

CUptiResult on_subscription(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback, void* data) {
    note_rival(
        "the program's own profiler asked for CUPTI, which serves one tool at a time, and gets no GPU "
        "events: record with --light",
        false);
    return cupti.cuptiSubscribe(subscriber, callback, data);
}

CUptiResult on_finalization() {
    note_rival(
        "the program's own profiler shut CUPTI down, and no later call was recorded: record with --light",
        true);
    return cupti.cuptiFinalize();
}

void listen_for_rivals() {
    redirect_imports("", "cuptiSubscribe", reinterpret_cast<void*>(on_subscription),
                     reinterpret_cast<void*>(cupti.cuptiSubscribe));
    redirect_imports("", "cuptiFinalize", reinterpret_cast<void*>(on_finalization),
                     reinterpret_cast<void*>(cupti.cuptiFinalize));
}

}  // namespace

void attach_cupti() {
    ThreadRecorder::observe([](ThreadRecorder& thread) {
        if (!claim_driver(thread)) return;
        CUpti_SubscriberHandle subscriber = nullptr;
        if (const std::string obstacle = subscribe(subscriber, on_callback); !obstacle.empty()) {
            thread.emit_gap("no CUDA call was recorded, because " + obstacle + ". --light needs no CUPTI",
                            true);
            return;
        }
        enable_callbacks(subscriber);
        start_timing(thread);
        listen_for_rivals();
    });
}

}  // namespace graphlens::profiler
