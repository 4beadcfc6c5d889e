#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/custom_operator.hpp"
#include "runtime/ir/kernel.hpp"

namespace graphlens::runtime {

/// x, w and y are named as in the forward pass, whichever of them the pass computes.
struct Convolution {
    enum class Pass : uint8_t { forward, backward_data, backward_filter };
    Pass pass = Pass::forward;
    Value x;
    Value w;
    Value y;
    Shape strides;
    Shape dilations;
    Shape padding;  ///< The same on both sides.
};

/// `batch` products of a row-major m x k matrix and a k x n one, either of which may be stored transposed.
struct MatrixProduct {
    Value a;
    Value b;
    int64_t batch = 1;
    int64_t m = 0;
    int64_t n = 0;
    int64_t k = 0;
    bool a_transposed = false;
    bool b_transposed = false;
};

/// relu(result + bias + residual_scale * residual), each part optional.
struct Epilogue {
    Kernel definition;
    Value bias;
    Value residual;
    double residual_scale = 1;
    bool relu = false;
};

/// Work for cuDNN or cuBLASLt. The definitions run instead for any part that the library declines.
struct LibraryCall {
    std::variant<Convolution, MatrixProduct> problem;
    Kernel definition;
    std::optional<Epilogue> epilogue;

    const Value& output() const { return epilogue ? epilogue->definition.output : definition.output; }
};

struct CustomCall {
    const Node* node = nullptr;
    const GpuOperator* implementation = nullptr;
    std::vector<Value> inputs;
    std::vector<Value> outputs;
};

/// Copies between the plan's own memory and buffers whose addresses may change on every run.
struct Transfer {
    bool inward = true;
    std::vector<Value> values;
    std::vector<size_t> slots;  ///< For each value, its position among the stage's inputs or the outputs.
};

struct Step;
using Block = std::vector<Step>;

/// An if with two bodies, or a while with one, on a boolean in device memory.
struct Conditional {
    bool repeats = false;
    Value condition;
    std::vector<Block> bodies;
};

struct Step {
    std::variant<Kernel, LibraryCall, CustomCall, Transfer, Conditional> action;
    std::vector<const Node*> origins;  ///< The ONNX operators whose work it does.

    /// "conv1 (Conv) + relu (Relu)".
    std::string label() const;
    /// Both include what its bodies do.
    std::vector<Value> reads() const;
    std::vector<Value> writes() const;
    /// Empty if it can be captured.
    std::string why_not_capturable() const;
    /// Puts the operators of an earlier step in front of its own.
    void absorb_origins(const Step& earlier);
};

/// Calls `action` for each step, and for the steps in its bodies after it.
void for_each_step(std::span<const Step> block, const std::function<void(const Step&)>& action);

}  // namespace graphlens::runtime
