#include "profiler/cuda/streams.hpp"

#include <cupti.h>

#include <mutex>
#include <unordered_map>

#include "profiler/cuda/captures.hpp"

namespace graphlens::profiler {
namespace {

using format::StreamKind;
using format::SyncKind;

struct Streams {
    std::mutex mutex;
    uint32_t defined = 0;
    std::unordered_map<uint64_t, uint32_t> ids;

    uint32_t define(ApiCall& call, uint64_t key, StreamKind kind) {
        call.thread().emit([&](auto& builder) {
            return format::CreateStreamDefined(builder, kind, word_of(call.context()));
        });
        return ids[key] = ++defined;
    }
};

Streams& streams() {
    static auto& state = *new Streams;
    return state;
}

// The driver cannot be asked about a stream while it captures, so its flags are noted here.
void stream_created(ApiCall& call, CUstream stream, unsigned flags) {
    const std::scoped_lock lock(streams().mutex);
    streams().define(call, word_of(stream),
                     (flags & CU_STREAM_NON_BLOCKING) != 0 ? StreamKind::non_blocking : StreamKind::blocking);
}

/// A handler for a function on one stream. A failure is recorded with that stream.
auto on_stream(SyncKind kind) {
    return [kind](ApiCall& call, const auto& parameters) {
        CUevent event = nullptr;
        if constexpr (requires { parameters.hEvent; }) event = parameters.hEvent;
        if constexpr (requires { parameters.hStream; }) {
            use_stream(call, parameters.hStream);
        } else {
            use_stream(call, parameters.stream);
        }
        if (call.succeeded()) emit_sync(call, kind, call.stream, event);
    };
}

void add_wait_handlers(HandlerTable& table) {
    table.after(on_stream(SyncKind::record_event), API(cuEventRecord), API(cuEventRecordWithFlags));
    table.after(on_stream(SyncKind::stream_waits_for_event), API(cuStreamWaitEvent));
    table.after(on_stream(SyncKind::stream_waits_for_value), API(cuStreamWaitValue32_v2),
                API(cuStreamWaitValue64_v2), API(cuStreamBatchMemOp_v2), API(cuWaitExternalSemaphoresAsync));
    // Neither can a host function's waits be seen.
    table.after(on_stream(SyncKind::stream_waits_for_value), API(cuLaunchHostFunc), API(cuStreamAddCallback));
    table.after(on_stream(SyncKind::host_waits_for_stream), API(cuStreamSynchronize), API(cuStreamQuery));
    table.after_success(
        [](ApiCall& call, const auto& wait) {
            emit_sync(call, SyncKind::host_waits_for_event, 0, wait.hEvent);
        },
        API(cuEventSynchronize), API(cuEventQuery));
    // An event of a whole context orders less than this, so a race can be missed but not invented.
    for (const char* symbol : {"cuCtxSynchronize", "cuCtxSynchronize_v2", "cuCtxWaitEvent",
                               "cuCtxRecordEvent", "cuGreenCtxWaitEvent", "cuGreenCtxRecordEvent"}) {
        table[symbol].after = [](ApiCall& call, const void* /*parameters*/) {
            if (call.succeeded()) emit_sync(call, SyncKind::host_waits_for_all);
        };
    }
}

}  // namespace

CUstream explicit_stream(bool per_thread, CUstream stream) {
    return stream != nullptr ? stream : per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

uint32_t use_stream(ApiCall& call, CUstream stream) {
    stream = explicit_stream(call.per_thread(), stream);
    const StreamKind kind = stream == CU_STREAM_LEGACY       ? StreamKind::legacy
                            : stream == CU_STREAM_PER_THREAD ? StreamKind::per_thread
                                                             : StreamKind::non_blocking;
    const uint64_t key =
        kind == StreamKind::non_blocking
            ? word_of(stream)
            : mix(mix(0, call.context()), kind == StreamKind::legacy ? 0 : call.thread().id());
    const std::scoped_lock lock(streams().mutex);
    const auto known = streams().ids.find(key);
    return call.stream = known != streams().ids.end() ? known->second : streams().define(call, key, kind);
}

void emit_sync(ApiCall& call, SyncKind kind, uint32_t stream, CUevent event) {
    call.emit(
        [&](auto& builder) { return format::CreateSynchronized(builder, kind, stream, word_of(event)); });
}

void add_stream_handlers(HandlerTable& table) {
    table.after_success(
        [](ApiCall& call, const auto& made) { stream_created(call, *made.phStream, made.Flags); },
        API(cuStreamCreate));
    table.after_success(
        [](ApiCall& call, const auto& made) { stream_created(call, *made.phStream, made.flags); },
        API(cuStreamCreateWithPriority), API(cuGreenCtxStreamCreate));
    table.before([](ApiCall& /*call*/, const auto& doomed) { stop_polling_stream(doomed.hStream); },
                 API(cuStreamDestroy_v2));
    add_wait_handlers(table);
}

}  // namespace graphlens::profiler
