// Handlers for kernels, copies and sets, which either run at once or become nodes.

#include <cupti.h>

#include <span>
#include <vector>

#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/host_memory.hpp"
#include "profiler/cuda/kernels.hpp"
#include "profiler/cuda/nodes.hpp"
#include "profiler/cuda/streams.hpp"

namespace graphlens::profiler {
namespace {

void run_eagerly(ApiCall& call, const Operation& operation) {
    if (operation.source.place == 'H') sample_eager_upload(call, operation.source.address, operation.bytes);
    call.emit([&](format::Builder& builder) {
        return format::CreateWorkSubmitted(builder, call.stream, call.correlation(),
                                           operation.write(builder));
    });
}

void submit(ApiCall& call, CUstream stream, std::span<const Operation> operations) {
    use_stream(call, stream);
    if (!call.succeeded()) {
        if (!operations.empty()) call.failed_operation = operations[0];
    } else if (call.new_nodes.empty()) {
        for (const Operation& operation : operations) run_eagerly(call, operation);
    } else {
        record_captured_nodes(call, operations);
    }
}

template <class Parameters>
void submit(ApiCall& call, const Parameters& parameters, const Operation& operation) {
    constexpr bool kAsynchronous = requires { parameters.hStream; };
    CUstream stream = nullptr;
    if constexpr (kAsynchronous) stream = parameters.hStream;
    const bool eager = call.succeeded() && call.new_nodes.empty();
    submit(call, stream, {&operation, 1});
    const bool downloads = operation.destination.place == 'H';
    const bool blocks = kAsynchronous
                            ? downloads && residence_of(operation.destination.address) == Residence::pageable
                            : downloads || operation.source.place == 'H';
    if (eager && blocks) emit_sync(call, format::SyncKind::host_waits_for_stream, call.stream);
}

template <class Event, class Launch, class Shape>
void fill_in(Prebuilt<Event>& record, ApiCall& call, const Launch& launch, const Shape& shape) {
    record.event().mutate_stream(use_stream(call, shape.hStream));
    const auto [lock, kernel] = find_kernel(call, launch.f);
    kernel.copy_arguments(launch.kernelParams, record.resize_tail(kernel.argument_bytes).data());
    format::Operation& operation = *record.event().mutable_operation();
    operation.mutate_kernel(kernel.id);
    *operation.mutable_grid() = {shape.gridDimX, shape.gridDimY, shape.gridDimZ};
    *operation.mutable_block() = {shape.blockDimX, shape.blockDimY, shape.blockDimZ};
    operation.mutate_shared_bytes(shape.sharedMemBytes);
}

/// The two commonest calls of all are spared the building of a record.
template <class Launch, class Shape>
void on_launch(ApiCall& call, const Launch& launch, const Shape& shape) {
    FrequentRecords& records = call.thread().frequent();
    const bool is_plain = call.succeeded() && launch.kernelParams != nullptr;
    CUgraphNode dependency =
        is_plain && call.new_nodes.size() == 1 ? sole_dependency_of(call.new_nodes[0].node) : nullptr;
    if (is_plain && call.new_nodes.empty()) {
        fill_in(records.eager_kernel, call, launch, shape);
        records.eager_kernel.event().mutate_correlation(call.correlation());
        call.thread().write(records.eager_kernel.stamped(call.stamp()));
    } else if (dependency != nullptr) {
        fill_in(records.captured_kernel, call, launch, shape);
        record_captured_kernel(call, records.captured_kernel, dependency);
    } else {
        void** extra = nullptr;
        if constexpr (requires { launch.extra; }) extra = launch.extra;
        submit(call, shape, describe_launch(call, shape, launch.f, launch.kernelParams, extra));
    }
}

template <class Copy>
void on_linear_copy(ApiCall& call, const Copy& copy) {
    CopySide source;
    CopySide destination;
    if constexpr (requires { copy.src; }) source = CopySide::unified(copy.src);
    if constexpr (requires { copy.srcHost; }) source = CopySide::host(copy.srcHost);
    if constexpr (requires { copy.srcDevice; }) source = CopySide::device(copy.srcDevice);
    if constexpr (requires { copy.dst; }) destination = CopySide::unified(copy.dst);
    if constexpr (requires { copy.dstHost; }) destination = CopySide::host(copy.dstHost);
    if constexpr (requires { copy.dstDevice; }) destination = CopySide::device(copy.dstDevice);
    submit(call, copy, describe_copy(source, destination, copy.ByteCount));
}

template <class Batch>
void on_batch(ApiCall& call, const Batch& batch) {
    std::vector<Operation> copies;
    for (size_t i = 0;
         i < batch.count && batch.srcs != nullptr && batch.dsts != nullptr && batch.sizes != nullptr; ++i) {
        copies.push_back(describe_copy(CopySide::unified(batch.srcs[i]), CopySide::unified(batch.dsts[i]),
                                       batch.sizes[i]));
    }
    submit(call, batch.hStream, copies);
}

template <class Set>
void on_set(ApiCall& call, const Set& set) {
    uint64_t bytes = requires { set.ui; } ? 4 : requires { set.us; } ? 2 : 1;
    if constexpr (requires { set.N; }) {
        bytes *= set.N;
    } else {
        bytes *= set.Width * set.Height;
    }
    submit(call, set, describe_target(CU_GRAPH_NODE_TYPE_MEMSET, set.dstDevice, bytes));
}

}  // namespace

void add_work_handlers(HandlerTable& table) {
    table.after([](ApiCall& call, const auto& launch) { on_launch(call, launch, launch); },
                API(cuLaunchKernel), API(cuLaunchCooperativeKernel));
    table.after(
        [](ApiCall& call, const auto& launch) {
            if (launch.config != nullptr) on_launch(call, launch, *launch.config);
        },
        API(cuLaunchKernelEx));
    table.after([](ApiCall& call, const auto& copy) { on_linear_copy(call, copy); }, API(cuMemcpy),
                API(cuMemcpyAsync), API(cuMemcpyHtoD_v2), API(cuMemcpyHtoDAsync_v2), API(cuMemcpyDtoH_v2),
                API(cuMemcpyDtoHAsync_v2), API(cuMemcpyDtoD_v2), API(cuMemcpyDtoDAsync_v2), API(cuMemcpyPeer),
                API(cuMemcpyPeerAsync));
    table.after(
        [](ApiCall& call, const auto& copy) {
            if (copy.pCopy != nullptr) submit(call, copy, describe_copy(*copy.pCopy));
        },
        API(cuMemcpy2D_v2), API(cuMemcpy2DUnaligned_v2), API(cuMemcpy2DAsync_v2), API(cuMemcpy3D_v2),
        API(cuMemcpy3DAsync_v2), API(cuMemcpy3DPeer), API(cuMemcpy3DPeerAsync));
    table.after([](ApiCall& call, const auto& batch) { on_batch(call, batch); }, API(cuMemcpyBatchAsync),
                API(cuMemcpyBatchAsync_v2));
    table.after([](ApiCall& call, const auto& set) { on_set(call, set); }, API(cuMemsetD8_v2),
                API(cuMemsetD16_v2), API(cuMemsetD32_v2), API(cuMemsetD8Async), API(cuMemsetD16Async),
                API(cuMemsetD32Async), API(cuMemsetD2D8_v2), API(cuMemsetD2D16_v2), API(cuMemsetD2D32_v2),
                API(cuMemsetD2D8Async), API(cuMemsetD2D16Async), API(cuMemsetD2D32Async));
}

}  // namespace graphlens::profiler
