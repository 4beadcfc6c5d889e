#include "runtime/ir/loop_nest.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace graphlens::runtime {
namespace {

class Scheduler {
public:
    explicit Scheduler(LoopNest& nest) : nest_(nest) {}

    void open_loop(const Expr& variable) {
        nest_.loops.push_back({extent_of(variable), nest_.instructions.size()});
        nest_.instructions.push_back({variable});
        open_.push_back({variable, nest_.loops.size() - 1, {{variable->digest, nest_.loops.back().counter}}});
        if (variable->op != Op::variable) open_.back().placed.clear();
    }

    size_t place(const Expr& expr) {
        size_t depth = open_.size() - 1;
        while (depth > 0 && !expr.depends_on(open_[depth].variable)) --depth;
        if (const auto found = open_[depth].placed.find(expr->digest); found != open_[depth].placed.end())
            return found->second;

        LoopNest::Instruction instruction{expr};
        if (expr->op == Op::reduce && expr->operands[0].same_as(nest_.position)) {
            instruction.operands = {place(expr->operands[1])};
        } else if (expr->op == Op::reduce) {
            // Its body sees only the loops around the place where it will stand.
            std::vector<OpenLoop> inner(open_.begin() + depth + 1, open_.end());
            open_.resize(depth + 1);
            open_loop(expr->operands[0]);
            instruction.loop = open_.back().loop;
            instruction.operands = {place(expr->operands[1])};
            open_.pop_back();
            open_.insert(open_.end(), inner.begin(), inner.end());
        } else {
            for (const Expr& operand : expr->operands) instruction.operands.push_back(place(operand));
        }

        nest_.loops[open_[depth].loop].body.push_back(nest_.instructions.size());
        nest_.instructions.push_back(std::move(instruction));
        return open_[depth].placed[expr->digest] = nest_.instructions.size() - 1;
    }

private:
    struct OpenLoop {
        Expr variable;
        size_t loop = 0;
        std::map<Digest, size_t> placed;
    };

    LoopNest& nest_;
    std::vector<OpenLoop> open_;
};

/// Several variables of a domain, counted by one.
struct FlatRange {
    Index variables;
    Shape extents;

    Expr count_with_one(std::vector<Expr>& roots) const {
        Expr counter = make_variable(element_count(extents));
        roots = substitute(roots, variables, unflatten(counter, extents));
        return counter;
    }
};

}  // namespace

LoopNest make_loop_nest(const Expr& row, const Expr& column, const std::vector<Expr>& results,
                        const Expr& position) {
    LoopNest nest{.position = position};
    Scheduler scheduler(nest);
    scheduler.open_loop(row);
    scheduler.open_loop(column);
    for (const Expr& result : with_fetches(results)) nest.results.push_back(scheduler.place(result));
    return nest;
}

LoopNest make_loop_nest(const Kernel& kernel, const ValueInfo& output, bool shares_reductions) {
    // Neighbouring threads write neighbouring elements.
    Shape order(kernel.domain.size());
    std::iota(order.begin(), order.end(), 0);
    if (!kernel.scatter) order = output.axis_order();
    const std::vector<Expr> shared = outer_reductions(kernel);
    FlatRange rows;
    FlatRange columns;
    for (const int64_t axis : order) {
        const Expr& variable = kernel.domain[axis];
        const auto uses = [&](const Expr& reduction) { return reduction.depends_on(variable); };
        FlatRange& range = !shares_reductions || std::ranges::any_of(shared, uses) ? rows : columns;
        range.variables.push_back(variable);
        range.extents.push_back(extent_of(variable));
    }

    std::vector<Expr> roots{kernel.element, offset_in(output, kernel.scatter.value_or(kernel.domain))};
    if (kernel.scatter) roots.push_back(kernel.guard);
    roots = with_fetches(std::move(roots));
    const Expr row = rows.count_with_one(roots);
    const Expr column = columns.count_with_one(roots);
    LoopNest nest = make_loop_nest(row, column, roots);
    nest.combine = kernel.combine;
    nest.storage = output.format.storage;
    return nest;
}

}  // namespace graphlens::runtime
