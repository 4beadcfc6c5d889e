#include "runtime/ir/kernel.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace graphlens::runtime {

void visit(const std::vector<Expr>& roots, const std::function<void(const Expr&)>& action) {
    std::set<Digest> seen;
    const std::function<void(const Expr&)> walk = [&](const Expr& expr) {
        if (!seen.insert(expr->digest).second) return;
        for (const Expr& operand : expr->operands) walk(operand);
        action(expr);
    };
    for (const Expr& root : roots) walk(root);
}

std::vector<Expr> rewrite(std::vector<Expr> roots, const std::function<Expr(const Expr&)>& change) {
    std::map<Digest, Expr> rebuilt;
    visit(roots, [&](const Expr& expr) {
        std::vector<Expr> operands;
        bool changed = false;
        for (const Expr& operand : expr->operands) {
            operands.push_back(rebuilt.at(operand->digest));
            changed = changed || !operands.back().same_as(operand);
        }
        rebuilt[expr->digest] = change(changed ? with_operands(expr, operands) : expr);
    });
    for (Expr& root : roots) root = rebuilt.at(root->digest);
    return roots;
}

std::vector<Expr> substitute(std::vector<Expr> roots, const Index& variables, const Index& replacements) {
    return rewrite(std::move(roots), [&](const Expr& expr) {
        for (size_t i = 0; expr->op == Op::variable && i < variables.size(); ++i)
            if (expr.same_as(variables[i])) return replacements[i];
        return expr;
    });
}

Expr offset_in(const ValueInfo& value, const Index& index) {
    const Shape strides = value.strides();
    Expr offset = literal({}, DataType::i64);
    for (size_t axis = 0; axis < index.size(); ++axis) offset = offset + index[axis] * strides[axis];
    return offset;
}

Index index_at(const Value& value, const Expr& offset) {
    const Shape strides = value->strides();
    Index index;
    for (size_t axis = 0; axis < strides.size(); ++axis)
        index.push_back(offset / strides[axis] % value->shape[axis]);
    return index;
}

std::vector<Expr> with_fetches(std::vector<Expr> roots) {
    return rewrite(std::move(roots), [](const Expr& expr) {
        return expr->op == Op::load ? fetch(expr->source, offset_in(*expr->source, expr->operands)) : expr;
    });
}

int64_t Kernel::size() const {
    int64_t count = 1;
    for (const Expr& variable : domain) count *= extent_of(variable);
    return count;
}

std::vector<Expr> Kernel::expressions() const {
    std::vector<Expr> all{element};
    if (scatter) {
        all.push_back(guard);
        all.insert(all.end(), scatter->begin(), scatter->end());
    }
    return all;
}

std::vector<Value> Kernel::sources() const {
    std::vector<Value> values;
    visit(expressions(), [&](const Expr& expr) {
        if (expr->source && std::ranges::count(values, expr->source) == 0) values.push_back(expr->source);
    });
    return values;
}

Expr Kernel::at(const Index& index) const { return substitute({element}, domain, index)[0]; }

Kernel Kernel::inlining(const Kernel& producer) const {
    const std::vector<Expr> inlined = rewrite(expressions(), [&](const Expr& expr) {
        return expr->source == producer.output ? producer.at(expr->operands) : expr;
    });
    Kernel result = *this;
    result.element = inlined[0];
    if (scatter) {
        result.guard = inlined[1];
        result.scatter.emplace(inlined.begin() + 2, inlined.end());
    }
    return result;
}

std::vector<Expr> outer_reductions(const Kernel& kernel) {
    std::vector<Expr> found;
    visit(kernel.expressions(), [&](const Expr& expr) {
        if (expr->op != Op::reduce) return;
        const auto used =
            std::ranges::count_if(kernel.domain, [&](const Expr& v) { return expr.depends_on(v); });
        if (used == std::ssize(expr->variables)) found.push_back(expr);
    });
    return found;
}

KernelCost cost_of(const Kernel& kernel) {
    KernelCost cost;
    const std::vector<Expr> outer = outer_reductions(kernel);
    double rows = 1;
    std::map<int64_t, int64_t> repeats;  // For each variable that is not part of the row.
    for (const Expr& variable : kernel.domain) {
        const auto uses = [&](const Expr& reduction) { return reduction.depends_on(variable); };
        if (outer.empty() || std::ranges::any_of(outer, uses)) {
            rows *= static_cast<double>(extent_of(variable));
        } else if (variable->op == Op::variable) {
            cost.columns *= repeats[variable->number.integer] = extent_of(variable);
        }
    }
    size_t reductions = 0;
    visit(kernel.expressions(), [&](const Expr& expr) {
        ++cost.nodes;
        const auto is_this = [&](const Expr& variable) { return variable.same_as(expr); };
        if (expr->op == Op::variable && std::ranges::none_of(kernel.domain, is_this))
            repeats[expr->number.integer] = extent_of(expr);
        if (expr->op == Op::reduce) {
            ++reductions;
            cost.longest_reduction = std::max(cost.longest_reduction, extent_of(expr->operands[0]));
        }
        if (!expr->source && (expr->op == Op::literal || expr->type == DataType::i64)) return;
        double evaluations = rows;
        for (const int64_t variable : expr->variables)
            if (repeats.contains(variable)) evaluations *= static_cast<double>(repeats[variable]);
        cost.work += evaluations;
    });
    cost.work += rows * static_cast<double>(cost.columns);
    cost.has_inner_reduction = reductions > outer.size();
    return cost;
}

}  // namespace graphlens::runtime
