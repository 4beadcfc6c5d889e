#include "runtime/gpu/transfers.hpp"

#include <algorithm>

namespace graphlens::runtime {
namespace {

constexpr size_t kBatchSize = device_code::Copies::kCapacity;
constexpr unsigned kCopyThreads = 256;
constexpr size_t kBytesPerBlock = size_t{16} * kCopyThreads;
constexpr size_t kMostCopyBlocks = 1024;

}  // namespace

TransferKernels::TransferKernels(const Transfer& transfer, Loader& loader, const AddressOf& address_of)
    : transfer_(transfer),
      kernel_(loader.request_kernel(std::string(device_code::kOverlap).append(device_code::kCopy))),
      overlaps_(loader.overlaps_kernels()) {
    for (const Value& value : transfer.values) {
        if (batches_.empty() || batches_.back().grid.y == kBatchSize) batches_.emplace_back();
        Batch& batch = batches_.back();
        void* inside = address_of(value);
        batch.copies.copies.at(batch.grid.y++) = {inside, inside, value->bytes()};
        batch.grid.x = std::clamp<size_t>(value->bytes() / kBytesPerBlock + 1, batch.grid.x, kMostCopyBlocks);
    }
}

void TransferKernels::bind(const Binding& outside) {
    if (outside == bound_) return;
    bound_ = outside;
    needs_patch_ = true;
    for (size_t i = 0; i < transfer_.slots.size(); ++i) {
        device_code::Copies::Copy& copy = batches_[i / kBatchSize].copies.copies.at(i % kBatchSize);
        if (transfer_.inward) {
            copy.from = outside.addresses[transfer_.slots[i]];
        } else {
            copy.to = outside.addresses[transfer_.slots[i]];
        }
    }
}

void TransferKernels::submit(cudaStream_t stream, bool capturing) {
    for (Batch& batch : batches_) {
        void* argument = &batch.copies;
        KernelLaunch{kernel_, batch.grid, kCopyThreads, 0, overlaps_}(stream, &argument);
        if (capturing) batch.node = CapturePoint(stream).nodes[0];
    }
}

void TransferKernels::patch(cudaGraphExec_t executable) {
    if (!needs_patch_) return;
    for (Batch& batch : batches_) {
        void* argument = &batch.copies;
        const cudaKernelNodeParams parameters{kernel_->function, batch.grid, kCopyThreads, 0,
                                              &argument,         nullptr};
        check(cudaGraphExecKernelNodeSetParams(executable, batch.node, &parameters),
              "binding buffers to the graph");
    }
    needs_patch_ = false;
}

}  // namespace graphlens::runtime
