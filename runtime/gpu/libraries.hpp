#pragma once

#include <optional>

#include "runtime/gpu/loader.hpp"

namespace graphlens::runtime {

/// A library's kernels for one call, with the addresses of their operands.
struct LibraryLaunch {
    std::function<void(cudaStream_t, void* workspace)> launch;
    size_t workspace_bytes = 0;
};

struct LibraryRequest {
    const Step& step;
    const Epilogue* epilogue = nullptr;  ///< Null asks for the call without its epilogue.
    void* output = nullptr;
    const AddressOf& address_of;
};

/// cuBLASLt for one execution context.
class MatrixLibrary {
public:
    /// Autotuning runs on `stream`.
    MatrixLibrary(SharedState& shared, cudaStream_t stream);
    /// Nothing when it has no algorithm for the request.
    std::optional<LibraryLaunch> prepare(const MatrixProduct& product, const LibraryRequest& request) const;

private:
    SharedState& shared_;
    cudaStream_t stream_;
    std::shared_ptr<void> handle_;
};

/// cuDNN for one execution context, since its plans may not be shared between threads.
class ConvolutionLibrary {
public:
    /// Autotuning runs on `stream`.
    ConvolutionLibrary(SharedState& shared, cudaStream_t stream);
    /// Nothing when no engine fits. Adds to `choice` what it chose and rejected.
    std::optional<LibraryLaunch> prepare(const Convolution& convolution, const LibraryRequest& request,
                                         EngineChoice& choice);

private:
    SharedState& shared_;
    cudaStream_t stream_;
    std::shared_ptr<void> handle_;
};

}  // namespace graphlens::runtime
