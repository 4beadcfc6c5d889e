#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/onnx/graph.hpp"

struct CUstream_st;

namespace graphlens::runtime {

/// The same type as cudaStream_t, so that this interface needs no CUDA header.
using Stream = CUstream_st*;

/// An operator that runs on the host. Its outputs' shapes may depend on its inputs' values.
using HostOperator = std::function<std::vector<Tensor>(const Node& node, const std::vector<Tensor>& inputs)>;

/// An operator that submits its own GPU work.
struct GpuOperator {
    struct Call {
        const Node& node;
        std::span<const TensorView> inputs;  ///< In device memory, as are the outputs.
        std::span<const TensorView> outputs;
        Stream stream;
    };

    std::function<std::vector<TensorType>(const Node& node, const std::vector<TensorType>& inputs)> infer;
    /// When capturable, it is called once for each capture and never for a replay or for warm-up.
    /// In the body of an If or a loop, a trial capture comes first.
    std::function<void(const Call&)> submit;
    /// Optional: one-time set-up that a capture forbids, such as creating a library handle.
    std::function<void(const Call&)> prepare;
    /// Why it cannot be captured. Empty when it can.
    std::string why_not_capturable;
};

}  // namespace graphlens::runtime
