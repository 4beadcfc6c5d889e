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

    int64_t elements_per_unit() const { return 16 / static_cast<int64_t>(size_of(a->format.storage)); }
};

/// relu(result + bias + residual_scale * residual), each part optional.
struct Epilogue {
    Kernel definition;
    Value bias;
    Value residual;
    double residual_scale = 1;
    bool relu = false;
};

using Contraction = std::variant<Convolution, MatrixProduct>;

/// Work for cuDNN or cuBLASLt. The definitions run instead for any part that the library declines.
struct LibraryCall {
    Contraction problem;
    Kernel definition;
    std::optional<Epilogue> epilogue;

    const Value& output() const { return epilogue ? epilogue->definition.output : definition.output; }
};

/// How an m x k by k x n product is dealt out to groups of four warps.
struct Tiling {
    static constexpr int64_t kRows = 64;  ///< Of each group.
    static constexpr int64_t kColumns = 8;

    int64_t row_groups = 1;
    int64_t column_tiles = 1;
    int64_t depth_groups = 1;  ///< Groups that share k.
    int64_t splits = 1;        ///< Blocks of a cluster that share k.
    int64_t sharers = 1;       ///< Blocks of a cluster that take other rows, and load their weights together.

    int64_t rows() const { return kRows * row_groups; }
    int64_t columns() const { return kColumns * column_tiles; }
    int64_t threads() const { return 128 * row_groups * depth_groups; }
    /// Along k, for each group. A chunk is four units, and a unit is the 16 bytes of one load.
    int64_t chunks(const MatrixProduct& product) const;
    int64_t blocks(const MatrixProduct& product) const;
    int64_t shared_bytes(const MatrixProduct& product) const;
};

/// A convolution or matrix product with constant weights. Defined by a kernel for the sums and one for their
/// finish, after one for the moments if it has them.
struct TiledProduct {
    Contraction problem;
    Tiling tiling;
    Value packed_weights;  ///< In the order in which the kernel reads them.
    /// For each row of the left operand, the sum of its elements and that of their squares. May be empty.
    Value moments;
    bool stores_moments = false;  ///< For later steps.
    Value next_weights;           ///< Of a later product, to be brought into the L2 cache. May be empty.
};

/// weigh(Q K') V, for any `weigh` that works on each row alone. Defined by seven kernels.
struct FusedAttention {
    enum Part : uint8_t { queries, keys, values, scores, weights, sums };
    static constexpr int64_t kRows = 16;

    MatrixProduct scoring;
    MatrixProduct mixing;
    bool in_registers = false;  ///< The scores. Otherwise they pass through shared memory.

    int64_t threads() const { return in_registers ? 128 : 512; }

    /// How many tiles of kRows queries a block takes. More load the keys less often; fewer end sooner.
    int64_t tiles_per_block() const;

    int64_t shared_bytes() const;
};

/// One kernel of our own for products, where launching a library's would take longer than the work.
struct TiledKernel {
    std::variant<TiledProduct, FusedAttention> form;
    /// What it computes. The last, the finish, writes the output: it scatters from the index of the sums.
    std::vector<Kernel> definition;

    const Value& sums() const { return definition[definition.size() - 2].output; }
    const Kernel& finish() const { return definition.back(); }
};

/// A forward convolution as the product of its windows and its filters.
MatrixProduct as_matrix_product(const Contraction& problem);

/// Kernels so small that one block runs them all, one after another, in less time than launching them takes.
struct KernelSequence {
    static constexpr int64_t kThreads = 512;

    std::vector<Kernel> kernels;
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
    std::variant<Kernel, LibraryCall, TiledKernel, KernelSequence, CustomCall, Transfer, Conditional> action;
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
