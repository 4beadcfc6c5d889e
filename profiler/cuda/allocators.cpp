#include "profiler/cuda/allocators.hpp"

#include <cupti.h>

#include <array>
#include <atomic>

#include "profiler/cuda/captures.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/kernels.hpp"
#include "profiler/cuda/streams.hpp"
#include "profiler/python/hooks.hpp"
#include "profiler/recorder/torch_allocator.hpp"

namespace graphlens::profiler {
namespace {

using format::MemoryKind;

std::atomic<bool> torch_grew{false};

void note_device(ApiCall& call) {
    static std::atomic_flag noted;
    CUdevice device = 0;
    std::array<char, 256> name{};
    if (noted.test() || driver.cuCtxGetDevice(&device) != CUDA_SUCCESS || noted.test_and_set()) return;
    driver.cuDeviceGetName(name.data(), name.size() - 1, device);
    call.thread().emit([&](auto& builder) { return format::CreateDeviceSeenDirect(builder, name.data()); });
}

void allocated(ApiCall& call, MemoryKind kind, uint64_t address, uint64_t bytes) {
    call.thread().emit_allocated(call.stamp(), kind, address, bytes);
    note_device(call);
    // A caching allocator comes to the driver before it hands out its first block.
    if (follow_torch_allocator(call.thread())) torch_grew = true;
    python::request(python::Task::install_hooks);
}

void freed(ApiCall& call, uint64_t address, uint64_t bytes = 0) {
    if (address != 0) call.thread().emit_freed(call.stamp(), MemoryKind::device, address, bytes);
}

/// On a capturing stream these make nodes, which are recorded as such.
bool acts_at_once(ApiCall& call, CUstream stream, CUgraphNodeType kind) {
    use_stream(call, stream);
    if (!call.succeeded()) call.failed_operation = Operation{.kind = kind};
    return call.succeeded() && call.new_nodes.empty();
}

/// The handles of its streams and kernels may come back as others. Null stands for any context.
void forget_context(CUcontext context) {
    stop_polling_context(context);
    doubt_kernels();
}

void add_allocation_handlers(HandlerTable& table) {
    const auto on_device = [](MemoryKind kind) {
        return [kind](ApiCall& call, const auto& made) { allocated(call, kind, *made.dptr, made.bytesize); };
    };
    table.after_success(on_device(MemoryKind::device), API(cuMemAlloc_v2));
    table.after_success(on_device(MemoryKind::managed), API(cuMemAllocManaged));
    table.after_success(
        [](ApiCall& call, const auto& made) {
            allocated(call, MemoryKind::device, *made.dptr, *made.pPitch * made.Height);
        },
        API(cuMemAllocPitch_v2));
    table.after_success(
        [](ApiCall& call, const auto& made) {
            allocated(call, MemoryKind::pinned, word_of(*made.pp), made.bytesize);
        },
        API(cuMemAllocHost_v2), API(cuMemHostAlloc));
    table.after_success(
        [](ApiCall& call, const auto& made) {
            allocated(call, MemoryKind::registered, word_of(made.p), made.bytesize);
        },
        API(cuMemHostRegister_v2));
    table.after_success(
        [](ApiCall& call, const auto& made) { allocated(call, MemoryKind::mapped, made.ptr, made.size); },
        API(cuMemMap));
    table.after(
        [](ApiCall& call, const auto& made) {
            if (acts_at_once(call, made.hStream, CU_GRAPH_NODE_TYPE_MEM_ALLOC))
                allocated(call, MemoryKind::stream_ordered, *made.dptr, made.bytesize);
        },
        API(cuMemAllocAsync), API(cuMemAllocFromPoolAsync));
}

}  // namespace

void note_pools_if_grown() {
    if (torch_grew.exchange(false)) python::request(python::Task::list_pools);
}

void add_memory_handlers(HandlerTable& table) {
    add_allocation_handlers(table);
    table.after_success(
        [](ApiCall& call, const auto& gone) {
            if (gone.dptr != 0) emit_sync(call, format::SyncKind::host_waits_for_all);
            freed(call, gone.dptr);
        },
        API(cuMemFree_v2));
    table.after_success([](ApiCall& call, const auto& gone) { freed(call, word_of(gone.p)); },
                        API(cuMemFreeHost), API(cuMemHostUnregister));
    table.after_success([](ApiCall& call, const auto& gone) { freed(call, gone.ptr, gone.size); },
                        API(cuMemUnmap));
    table.after(
        [](ApiCall& call, const auto& gone) {
            if (acts_at_once(call, gone.hStream, CU_GRAPH_NODE_TYPE_MEM_FREE)) freed(call, gone.dptr);
        },
        API(cuMemFreeAsync));
    for (const char* symbol : {"cuModuleUnload", "cuLibraryUnload"}) {
        table[symbol].before = [](ApiCall& /*call*/, const void* /*parameters*/) { doubt_kernels(); };
    }
    const auto losing_context = [](ApiCall& /*call*/, const auto& doomed) {
        CUcontext context = nullptr;
        if constexpr (requires { doomed.ctx; }) context = doomed.ctx;
        forget_context(context);
    };
    table.before(losing_context, API(cuCtxDestroy_v2), API(cuDevicePrimaryCtxReset_v2),
                 API(cuDevicePrimaryCtxReset));
    // The last release destroys the context.
    table.after_success(
        [](ApiCall& /*call*/, const auto& released) {
            unsigned flags = 0;
            int active = 1;
            driver.cuDevicePrimaryCtxGetState(released.dev, &flags, &active);
            if (active == 0) forget_context(nullptr);
        },
        API(cuDevicePrimaryCtxRelease_v2), API(cuDevicePrimaryCtxRelease));
}

}  // namespace graphlens::profiler
