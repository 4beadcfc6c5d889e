#pragma once

#include "runtime/ir/expr.hpp"

/// Range analysis and simplification of i64 arithmetic. It is what makes a reshape of a reshape, or the
/// address of a contiguous element, cost nothing.
namespace graphlens::runtime {

Bounds bounds_of(const ExprNode& node);

/// A simpler form of `left op right`, or nothing.
Expr simplify_index(Op op, const Expr& left, const Expr& right);

}  // namespace graphlens::runtime
