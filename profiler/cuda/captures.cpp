#include "profiler/cuda/captures.hpp"

#include <cupti.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "profiler/cuda/allocators.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/nodes.hpp"
#include "profiler/cuda/streams.hpp"

namespace graphlens::profiler {
namespace {

struct ValidCapture {
    CUstream handle;
    CUcontext context;
    uint32_t stream;
    uint32_t thread;
};

/// The mutex is held while the driver is asked, so that no stream is destroyed meanwhile. Nothing that the
/// driver calls with its own locks held may take it.
struct Captures {
    std::mutex mutex;
    std::vector<ValidCapture> valid;
    std::atomic<bool> any{false};

    template <class Predicate>
    void remove_if(Predicate predicate) {
        if (!any.load(std::memory_order_relaxed)) return;
        const std::scoped_lock lock(mutex);
        std::erase_if(valid, predicate);
        any = !valid.empty();
    }
};

Captures& captures() {
    static auto& state = *new Captures;
    return state;
}

void on_driver_log(void* /*data*/, CUlogLevel level, char* message, size_t /*length*/) {
    ThreadRecorder::observe([&](ThreadRecorder& /*thread*/) {
        ApiCall* call = ApiCall::current();
        if (call != nullptr && level == CU_LOG_LEVEL_ERROR && message != nullptr &&
            call->driver_message.empty()) {
            call->driver_message = message;
        }
    });
}

void begin_capture(ApiCall& call, CUstream handle, CUstreamCaptureMode mode) {
    const uint32_t stream = use_stream(call, handle);
    if (!call.succeeded()) return;
    static std::atomic_flag listening;
    CUlogsCallbackHandle listener = nullptr;
    if (!listening.test_and_set()) driver.cuLogsRegisterCallback(on_driver_log, nullptr, &listener);
    handle = explicit_stream(call.per_thread(), handle);
    CUstreamCaptureStatus status{};
    CUgraph graph = nullptr;
    driver.cuStreamGetCaptureInfo(handle, &status, nullptr, &graph, nullptr, nullptr, nullptr);
    call.emit(
        [&](auto& builder) { return format::CreateCaptureBegan(builder, stream, mode, word_of(graph)); });
    const std::scoped_lock lock(captures().mutex);
    captures().valid.push_back({handle, call.context(), stream, call.thread().id()});
    captures().any = true;
}

void end_capture(ApiCall& call, const cuStreamEndCapture_params& ended) {
    const uint32_t stream = use_stream(call, ended.hStream);
    CUgraph graph = call.succeeded() && ended.phGraph != nullptr ? *ended.phGraph : nullptr;
    if (graph != nullptr) record_graph(call, graph);
    call.emit([&](auto& builder) {
        return format::CreateCaptureEnded(builder, stream, call.result(), word_of(graph));
    });
    note_pools_if_grown();
}

}  // namespace

void poll_captures(ApiCall& call) {
    captures().remove_if([&](const ValidCapture& capture) {
        if (capture.handle == CU_STREAM_PER_THREAD && capture.thread != call.thread().id()) return false;
        CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
        if (driver.cuStreamIsCapturing(capture.handle, &status) != CUDA_SUCCESS) return false;
        if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
            call.emit([&](auto& builder) { return format::CreateCaptureBroke(builder, capture.stream); });
        }
        return status != CU_STREAM_CAPTURE_STATUS_ACTIVE;
    });
}

bool any_capture_is_valid() { return captures().any.load(std::memory_order_relaxed); }

void stop_polling_stream(CUstream stream) {
    captures().remove_if([&](const ValidCapture& capture) { return capture.handle == stream; });
}

void stop_polling_context(CUcontext context) {
    captures().remove_if(
        [&](const ValidCapture& capture) { return context == nullptr || capture.context == context; });
}

void add_capture_handlers(HandlerTable& table) {
    table.after([](ApiCall& call, const auto& begun) { begin_capture(call, begun.hStream, begun.mode); },
                API(cuStreamBeginCapture_v2), API(cuStreamBeginCaptureToGraph));
    table.before(
        [](ApiCall& call, const auto& ending) {
            poll_captures(call);
            const uint32_t stream = use_stream(call, ending.hStream);
            captures().remove_if([&](const ValidCapture& capture) { return capture.stream == stream; });
        },
        API(cuStreamEndCapture));
    table.after(end_capture, API(cuStreamEndCapture));
}

}  // namespace graphlens::profiler
