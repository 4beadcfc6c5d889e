#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/kernel.hpp"

namespace graphlens::runtime {

/// A kernel as loops over memory: a loop over rows, in it the reductions that a row shares, then a loop over
/// the row's columns. Each operation is computed once, in the outermost loop where it can be.
struct LoopNest {
    struct Instruction {
        Expr expr;
        std::vector<size_t> operands;  ///< Into `instructions`.
        size_t loop = 0;               ///< Reductions: the loop that computes their operand.
    };
    struct Loop {
        int64_t extent = 1;
        size_t counter = 0;        ///< The instruction that holds its variable.
        std::vector<size_t> body;  ///< Instructions in order.
    };
    static constexpr size_t kRows = 0;
    static constexpr size_t kColumns = 1;

    std::vector<Instruction> instructions;
    std::vector<Loop> loops;
    std::vector<Value> sources;

    // What is stored for each column.
    size_t element = 0;
    size_t offset = 0;
    std::optional<size_t> guard;
    std::optional<Op> combine;
    DataType storage = DataType::f32;

    /// How many threads share a row on the GPU.
    int64_t lanes = 1;
};

LoopNest make_loop_nest(const Kernel& kernel, const ValueInfo& output);

}  // namespace graphlens::runtime
