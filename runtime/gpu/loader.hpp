#pragma once

#include "runtime/codegen/kernel_source.hpp"
#include "runtime/gpu/shared_state.hpp"

namespace graphlens::runtime {

/// A generated kernel with its arguments.
struct KernelLaunch {
    std::shared_ptr<CompiledKernel> kernel;
    dim3 blocks;
    unsigned threads = 1;
    unsigned shared_bytes = 0;
    bool overlaps = false;
    std::vector<void*> addresses;

    /// Pointers to its addresses.
    std::vector<void*> arguments() const;
    void operator()(cudaStream_t stream) const;
    /// With other arguments than `addresses`.
    void operator()(cudaStream_t stream, void** arguments) const;
    /// Gives other arguments to the node that was captured from it.
    void patch(cudaGraphExec_t executable, cudaGraphNode_t node, void** arguments) const;
};

using AddressOf = std::function<void*(const Value&)>;

/// Gathers the kernels and weights that a stage needs, then compiles and uploads together those that the
/// model does not have yet. Use it under exclude_captures().
class Loader {
public:
    explicit Loader(SharedState& shared);

    std::shared_ptr<CompiledKernel> request_kernel(std::string_view source, unsigned shared_bytes = 0);
    bool overlaps_kernels() const {
        return shared_.options().overlap_kernels && shared_.architecture >= kHopper;
    }
    KernelLaunch request_launch(const KernelSource& source, void* output, const AddressOf& address_of);
    std::shared_ptr<DeviceMemory> request_weight(const Value& constant);
    /// What was requested is usable once this returns.
    void finish(cudaStream_t stream);

private:
    struct PendingKernel {
        std::string source;
        std::shared_ptr<CompiledKernel> kernel;
        unsigned shared_bytes = 0;
    };
    struct PendingWeight {
        Value constant;
        std::shared_ptr<DeviceMemory> memory;
    };
    /// Weights that are made from the same data, with a place in scratch memory for all that they need.
    struct Batch {
        std::vector<PendingWeight> weights;
        std::map<Value, size_t> offsets;
        std::set<Value> filled;
        size_t bytes = 0;
    };

    Digest identity_of(const Value& constant);
    /// The constant, then all that its recipe needs.
    Values ingredients_of(const Value& constant) const;
    void compile_kernels();
    void fill(const Value& constant, void* destination, Batch& batch, char* scratch, cudaStream_t stream);

    SharedState& shared_;
    std::vector<PendingKernel> kernels_;
    std::vector<PendingWeight> weights_;
    std::map<Value, KernelSource> recipes_;
    std::vector<std::shared_ptr<CompiledKernel>> recipe_kernels_;
};

}  // namespace graphlens::runtime
