#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/ir/expr.hpp"

namespace graphlens::runtime {

/// For every index of `domain`, in any order: if (guard) output[place] = element.
struct Kernel {
    Value output;  ///< Empty in a constant's recipe, where it is the constant itself.
    Index domain;
    Expr element;
    std::optional<Index> scatter;  ///< The place, when it is not the domain's own index.
    Expr guard;                    ///< With `scatter`, which it keeps within the output.
    std::optional<Op> combine;     ///< With `scatter`: combined with what is there, atomically.

    /// Of the domain.
    int64_t size() const;
    std::vector<Expr> expressions() const;
    /// Each value that it reads, once, in the order of first use.
    std::vector<Value> sources() const;
    /// `element` at another index.
    Expr at(const Index& index) const;
    /// With each load of the output of `producer` replaced by its element.
    Kernel inlining(const Kernel& producer) const;
};

/// Calls `action` once for each distinct node, operands first.
void visit(const std::vector<Expr>& roots, const std::function<void(const Expr&)>& action);

/// Rebuilds expressions from the leaves up. `change` sees each distinct node, already rebuilt.
std::vector<Expr> rewrite(std::vector<Expr> roots, const std::function<Expr(const Expr&)>& change);

std::vector<Expr> substitute(std::vector<Expr> roots, const Index& variables, const Index& replacements);

/// Where an element lies in the memory of `value`.
Expr offset_in(const ValueInfo& value, const Index& index);

/// The reverse.
Index index_at(const Value& value, const Expr& offset);
/// With each load turned into a fetch from its offset.
std::vector<Expr> with_fetches(std::vector<Expr> roots);

/// Reductions that use no other reduction's variable, so that a kernel evaluates each once for a row.
std::vector<Expr> outer_reductions(const Kernel& kernel);

/// What it costs to run a kernel. The unit of work is one operation on one element.
struct KernelCost {
    double work = 0;
    size_t nodes = 0;
    int64_t columns = 1;  ///< How many elements share the same outer reductions.
    int64_t longest_reduction = 0;
    bool has_inner_reduction = false;
};
KernelCost cost_of(const Kernel& kernel);

}  // namespace graphlens::runtime
