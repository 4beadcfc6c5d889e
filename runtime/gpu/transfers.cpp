#include "runtime/gpu/transfers.hpp"

#include <algorithm>

namespace graphlens::runtime {
namespace {

constexpr size_t kBatchSize = device_code::Copies::kCapacity;
constexpr unsigned kCopyThreads = 256;
constexpr size_t kBytesPerBlock = size_t{16} * kCopyThreads;
constexpr size_t kMostCopyBlocks = 1024;
constexpr size_t kWidestAccess = 16;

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

device_code::Copies::Copy& TransferKernels::copy_of(size_t which) {
    return batches_[which / kBatchSize].copies.copies.at(which % kBatchSize);
}

void TransferKernels::adopt(size_t which, KernelLaunch producer) { producer_ = {which, std::move(producer)}; }

void TransferKernels::submit_producer(cudaStream_t stream, bool capturing) {
    producer_->launch(stream);
    if (capturing) producer_->node = CapturePoint(stream).nodes[0];
}

void TransferKernels::patch_producer(cudaGraphExec_t executable) {
    if (!producer_ || !producer_->needs_patch) return;
    producer_->launch.patch(executable, producer_->node, producer_->launch.arguments().data());
    producer_->needs_patch = false;
}

void TransferKernels::bind(const Binding& outside) {
    if (outside == bound_) return;
    bound_ = outside;
    needs_patch_ = true;
    for (size_t i = 0; i < transfer_.slots.size(); ++i) {
        device_code::Copies::Copy& copy = copy_of(i);
        if (transfer_.inward) {
            copy.from = outside.addresses[transfer_.slots[i]];
        } else {
            copy.to = outside.addresses[transfer_.slots[i]];
        }
    }
    if (producer_) {
        device_code::Copies::Copy& copy = copy_of(producer_->which);
        const bool is_direct =
            outside.is_on_device && reinterpret_cast<uintptr_t>(copy.to) % kWidestAccess == 0;
        producer_->launch.addresses.back() = is_direct ? copy.to : const_cast<void*>(copy.from);
        producer_->needs_patch = true;
        copy.bytes = is_direct ? 0 : transfer_.values[producer_->which]->bytes();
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
        KernelLaunch{kernel_, batch.grid, kCopyThreads}.patch(executable, batch.node, &argument);
    }
    needs_patch_ = false;
}

}  // namespace graphlens::runtime
