#pragma once

#include "runtime/ir/kernel.hpp"

namespace graphlens::runtime {

/// subject ^ power * row * column.
struct Term {
    int power = 0;
    Expr row;     ///< The same for every column.
    Expr column;  ///< Reads only constants, and is the same for every row.
};
using Polynomial = std::vector<Term>;

/// A float32 `expr` as a sum of a few terms, or nothing. The subject is the element that `is_subject` picks
/// out, and `column` the variable that counts along its row.
std::optional<Polynomial> as_polynomial(const Expr& expr, const Expr& column,
                                        const std::function<bool(const Expr&)>& is_subject);

/// The only term with the subject, if the polynomial is of the first degree.
std::optional<Term> linear_term(const Polynomial& polynomial);

}  // namespace graphlens::runtime
