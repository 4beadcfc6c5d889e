#include "runtime/planning/polynomial.hpp"

#include <algorithm>

namespace graphlens::runtime {
namespace {

constexpr size_t kMostTerms = 8;

bool reads_only_constants(const Expr& expr) {
    return std::ranges::all_of(Kernel{.element = expr}.sources(), &ValueInfo::is_constant);
}

std::optional<Polynomial> combined(Op op, Polynomial left, const Polynomial& right) {
    Polynomial result;
    if (op == Op::add || op == Op::subtract) {
        result = std::move(left);
        for (const Term& b : right) result.push_back({b.power, op == Op::add ? b.row : -b.row, b.column});
    } else if (op == Op::multiply || (right.size() == 1 && right[0].power == 0)) {
        for (const Term& a : left)
            for (const Term& b : right)
                result.push_back(
                    {a.power + b.power, binary(op, a.row, b.row), binary(op, a.column, b.column)});
    }
    const bool fits = !result.empty() && result.size() <= kMostTerms &&
                      std::ranges::all_of(result, [](const Term& term) { return term.power <= 2; });
    return fits ? std::optional(result) : std::nullopt;
}

}  // namespace

std::optional<Polynomial> as_polynomial(const Expr& expr, const Expr& column,
                                        const std::function<bool(const Expr&)>& is_subject) {
    if (expr->type != DataType::f32 || column->op != Op::variable) return std::nullopt;
    const Expr one = literal({.real = 1}, DataType::f32);
    if (is_subject(expr)) return Polynomial{{1, one, one}};
    if (!expr.depends_on(column)) return Polynomial{{0, expr, one}};
    if (expr->variables.size() == 1 && reads_only_constants(expr)) return Polynomial{{0, one, expr}};
    if (expr->op < Op::add || expr->op > Op::divide) return std::nullopt;
    const std::optional<Polynomial> left = as_polynomial(expr->operands[0], column, is_subject);
    const std::optional<Polynomial> right =
        left ? as_polynomial(expr->operands[1], column, is_subject) : std::nullopt;
    return left && right ? combined(expr->op, *left, *right) : std::nullopt;
}

std::optional<Term> linear_term(const Polynomial& polynomial) {
    int powers = 0;
    for (const Term& term : polynomial) powers += term.power;
    return powers == 1 ? std::optional(*std::ranges::find(polynomial, 1, &Term::power)) : std::nullopt;
}

}  // namespace graphlens::runtime
