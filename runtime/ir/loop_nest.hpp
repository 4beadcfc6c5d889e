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

    /// The instructions wanted for each column. For a kernel: its element, its offset and, to scatter, its
    /// guard.
    std::vector<size_t> results;
    std::optional<Op> combine;
    DataType storage = DataType::f32;

    size_t element() const { return results[0]; }
    size_t offset() const { return results[1]; }
    std::optional<size_t> guard() const {
        return results.size() > 2 ? std::optional(results[2]) : std::nullopt;
    }

    /// How many threads share a row on the GPU.
    int64_t lanes = 1;
    /// The position in a vector. It has no loop: what depends on it is computed for all its values at once.
    Expr position = 0;

    const Expr& expr(size_t instruction) const { return instructions[instruction].expr; }
    const Expr& counter(size_t loop) const { return expr(loops[loop].counter); }
    int64_t width(size_t instruction) const {
        return expr(instruction).depends_on(position) ? extent_of(position) : 1;
    }
};

LoopNest make_loop_nest(const Expr& row, const Expr& column, const std::vector<Expr>& results,
                        const Expr& position = 0);
/// With `shares_reductions`, the elements that have the same outer reductions are the columns of one row.
/// Without, each element is a row.
LoopNest make_loop_nest(const Kernel& kernel, const ValueInfo& output, bool shares_reductions);

}  // namespace graphlens::runtime
