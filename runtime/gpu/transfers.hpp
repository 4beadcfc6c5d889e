#pragma once

#include "runtime/codegen/device_code.hpp"
#include "runtime/gpu/loader.hpp"

namespace graphlens::runtime {

/// An address for each of a transfer's slots.
struct Binding {
    std::vector<void*> addresses;
    /// Changes when an address belongs to a new allocation, so that a trace shows the graph taking that up.
    uint64_t allocations = 0;
    bool is_on_device = false;  ///< All of them.

    bool operator==(const Binding&) const = default;
};

/// The kernels of a Transfer step. They alone hold addresses that change between runs, so patching them is
/// all that new buffers cost.
class TransferKernels {
public:
    TransferKernels(const Transfer& transfer, Loader& loader, const AddressOf& address_of);

    /// Lets `producer`, which alone touches the transfer's value `which`, write it to the caller's buffer
    /// itself whenever that is aligned device memory.
    void adopt(size_t which, KernelLaunch producer);
    void submit_producer(cudaStream_t stream, bool capturing);
    void patch_producer(cudaGraphExec_t executable);

    void bind(const Binding& outside);
    /// In a capture, it notes the nodes.
    void submit(cudaStream_t stream, bool capturing);
    /// Gives the nodes of the latest capture the addresses that are bound now.
    void patch(cudaGraphExec_t executable);

private:
    struct Batch {
        device_code::Copies copies;
        dim3 grid{1, 0};
        cudaGraphNode_t node = nullptr;
    };

    struct Producer {
        size_t which = 0;
        KernelLaunch launch;
        cudaGraphNode_t node = nullptr;
        bool needs_patch = false;
    };

    device_code::Copies::Copy& copy_of(size_t which);

    const Transfer& transfer_;
    std::shared_ptr<CompiledKernel> kernel_;
    bool overlaps_;
    std::vector<Batch> batches_;
    std::optional<Producer> producer_;
    Binding bound_;
    bool needs_patch_ = false;
};

}  // namespace graphlens::runtime
