#include "runtime/ir/index_algebra.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace graphlens::runtime {
namespace {

/// Only numbers within this take part in algebra, so that sums and products of two never overflow.
constexpr int64_t kIndexLimit = kMaxElements + 1;

bool is_small(const Expr& expr) { return expr->bounds.within(-kIndexLimit, kIndexLimit); }

Bounds bounds_of_binary(Op op, Bounds a, Bounds b) {
    if (op == Op::min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
    if (op == Op::max) return {std::max(a.low, b.low), std::max(a.high, b.high)};
    if (op == Op::remainder && b.low > 0) return {a.low >= 0 ? 0 : 1 - b.high, b.high - 1};
    if (!a.within(-kIndexLimit, kIndexLimit) || !b.within(-kIndexLimit, kIndexLimit)) return {};
    const auto [least, most] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    switch (op) {
        case Op::add: return {a.low + b.low, a.high + b.high};
        case Op::subtract: return {a.low - b.high, a.high - b.low};
        case Op::multiply: return {least, most};
        case Op::divide:
            return b.low > 0 && b.low == b.high ? Bounds{a.low / b.low, a.high / b.low} : Bounds{};
        default: return {};
    }
}

Expr integer(int64_t number) { return literal({.integer = number}, DataType::i64); }

Expr unsimplified(Op op, const Expr& left, const Expr& right) {
    return Expr({.op = op, .operands = {left, right}});
}

/// The literal on the right of `expr`, if that is an `op` of a small positive literal; otherwise 0.
int64_t divisor_of(const Expr& expr, Op op) {
    if (expr->op != op || expr->operands[1]->op != Op::literal || expr->operands[0]->bounds.low < 0) return 0;
    return expr->operands[1]->bounds.within(1, kIndexLimit) ? expr->operands[1]->number.integer : 0;
}

/// A constant plus multiples of expressions that are not themselves sums.
struct Sum {
    struct Term {
        Expr atom;
        int64_t factor;
    };
    std::vector<Term> terms;
    int64_t constant = 0;

    void add(const Expr& expr, int64_t factor) {
        const bool splits = std::abs(factor) <= kIndexLimit && std::ranges::all_of(expr->operands, is_small);
        if (splits && expr->op == Op::literal) {
            constant += factor * expr->number.integer;
        } else if (splits && expr->op == Op::add) {
            for (const Expr& operand : expr->operands) add(operand, factor);
        } else if (splits && expr->op == Op::multiply && expr->operands[1]->op == Op::literal) {
            add(expr->operands[0], factor * expr->operands[1]->number.integer);
        } else {
            const auto same =
                std::ranges::find_if(terms, [&](const Term& t) { return t.atom.same_as(expr); });
            (same == terms.end() ? terms.emplace_back(Term{expr, 0}) : *same).factor += factor;
        }
    }

    /// Joins x % c with c * (x / c) into x, or with c * (x / c % d) into x % (c * d).
    bool join_digits() {
        for (Term& low : terms) {
            const int64_t base = divisor_of(low.atom, Op::remainder);
            if (base == 0 || low.factor <= 0 || low.factor > kIndexLimit) continue;
            for (Term& high : terms) {
                if (high.factor != low.factor * base) continue;
                const Expr whole = low.atom->operands[0];
                const Expr quotient = whole / base;
                const int64_t next_base = divisor_of(high.atom, Op::remainder);
                const bool is_top = high.atom.same_as(quotient);
                if (!is_top && (next_base == 0 || !high.atom->operands[0].same_as(quotient))) continue;
                const int64_t factor = std::exchange(low.factor, 0);
                high.factor = 0;
                add(is_top ? whole : whole % (base * next_base), factor);
                return true;
            }
        }
        return false;
    }

    Expr build() {
        while (join_digits()) continue;
        std::erase_if(terms, [](const Term& term) { return term.factor == 0; });
        std::ranges::stable_sort(terms, std::greater{}, &Term::factor);
        Expr sum;
        for (const auto& [atom, factor] : terms) {
            const Expr term = factor == 1 ? atom : unsimplified(Op::multiply, atom, integer(factor));
            sum = sum.exists() ? unsimplified(Op::add, sum, term) : term;
        }
        if (!sum.exists()) return integer(constant);
        return constant == 0 ? sum : unsimplified(Op::add, sum, integer(constant));
    }

    /// The quotient and the rest of writing this as unit * quotient + rest.
    std::pair<Expr, Expr> split(int64_t unit) const {
        Sum quotient{.constant = constant / unit};
        Sum rest{.constant = constant % unit};
        for (const auto& [atom, factor] : terms) {
            if (factor % unit == 0) {
                quotient.terms.push_back({atom, factor / unit});
            } else {
                rest.terms.push_back({atom, factor});
            }
        }
        return {quotient.build(), rest.build()};
    }
};

Expr combination(const Expr& a, int64_t a_factor, const Expr& b, int64_t b_factor) {
    Sum sum;
    sum.add(a, a_factor);
    sum.add(b, b_factor);
    return sum.build();
}

/// `dividend` is not negative and `divisor` is positive.
Expr simplify_division(Op op, const Expr& dividend, int64_t divisor) {
    const bool divides = op == Op::divide;
    if (dividend->bounds.high < divisor) return divides ? integer(0) : dividend;
    if (divisor == 1) return divides ? dividend : integer(0);
    if (const int64_t inner = divisor_of(dividend, op); inner != 0 && (divides || inner % divisor == 0))
        return binary(op, dividend->operands[0], divides ? inner * divisor : divisor);
    if (const int64_t inner = divisor_of(dividend, Op::remainder);
        divides && inner != 0 && inner % divisor == 0)
        return dividend->operands[0] / divisor % (inner / divisor);

    Sum sum;
    sum.add(dividend, 1);
    if (const auto [quotient, rest] = sum.split(divisor); !quotient.is_literal(0) && rest->bounds.low >= 0)
        return divides ? quotient + rest / divisor : rest % divisor;
    for (const Sum::Term& term : sum.terms) {
        const int64_t unit = std::gcd(term.factor, divisor);
        if (unit == 1 || unit == divisor) continue;
        const auto [high, low] = sum.split(unit);
        if (high->bounds.low >= 0 && low->bounds.within(0, unit - 1))
            return divides ? high / (divisor / unit) : high % (divisor / unit) * unit + low;
    }
    return {};
}

Expr decide_by_bounds(Op op, const Expr& left, const Expr& right) {
    const Bounds a = left->bounds;
    const Bounds b = right->bounds;
    const auto truth = [](bool holds) { return literal({.integer = holds ? 1 : 0}, DataType::boolean); };
    if ((op == Op::min || op == Op::max) && (a.high <= b.low || b.high <= a.low))
        return (a.high <= b.low) == (op == Op::min) ? left : right;
    if (op == Op::less && (a.high < b.low || a.low >= b.high)) return truth(a.high < b.low);
    if (op == Op::less_equal && (a.high <= b.low || a.low > b.high)) return truth(a.high <= b.low);
    if (op == Op::equal && (a.high < b.low || b.high < a.low)) return truth(false);
    return {};
}

}  // namespace

Bounds bounds_of(const ExprNode& node) {
    if (is_real(node.type) || node.type == DataType::u64) return {};
    if (node.op == Op::literal) return {node.number.integer, node.number.integer};
    if (node.type != DataType::i64) return {lowest(node.type).integer, highest(node.type).integer};
    if (node.op == Op::cast) return node.operands[0]->bounds;
    if (node.op == Op::reduce && (node.combine == Op::min || node.combine == Op::max))
        return node.operands[1]->bounds;
    if (node.op == Op::select) {
        const Bounds a = node.operands[1]->bounds;
        const Bounds b = node.operands[2]->bounds;
        return {std::min(a.low, b.low), std::max(a.high, b.high)};
    }
    if (node.op < Op::add) return {};
    return bounds_of_binary(node.op, node.operands[0]->bounds, node.operands[1]->bounds);
}

Expr simplify_index(Op op, const Expr& left, const Expr& right) {
    if (Expr decided = decide_by_bounds(op, left, right); decided.exists()) return decided;
    if (!is_small(left) || !is_small(right)) return {};
    const bool by_literal = right->op == Op::literal;
    switch (op) {
        case Op::add: return combination(left, 1, right, 1);
        case Op::subtract: return combination(left, 1, right, -1);
        case Op::multiply:
            if (left->op == Op::literal) return right * left;
            return by_literal ? combination(left, right->number.integer, right, 0) : Expr();
        case Op::divide:
        case Op::remainder:
            if (!by_literal || right->number.integer <= 0 || left->bounds.low < 0) return {};
            return simplify_division(op, left, right->number.integer);
        default: return {};
    }
}

}  // namespace graphlens::runtime
