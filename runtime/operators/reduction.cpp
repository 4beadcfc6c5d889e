#include <algorithm>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

/// Sets output 0 to `rule` of each fiber of input 0 along `axes`.
void reduce_input(Operator& op, const Shape& axes, bool keep, DataType type, const Accumulate& rule) {
    const Value x = op.input(0);
    const auto is_reduced = [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; };
    Shape shape;
    for (int64_t axis = 0; axis < x->rank(); ++axis)
        if (keep || !is_reduced(axis)) shape.push_back(is_reduced(axis) ? 1 : x->shape[axis]);
    op.set(0, op.build.compute({type, shape}, [&](Index i) {
        for (int64_t axis = 0; !keep && axis < x->rank(); ++axis)
            if (is_reduced(axis)) i = inserting(i, axis, 0);
        return rule({x->shape, axes, i}, elements_of(x));
    }));
}

OperatorDefinition reducing(const Accumulate& rule) {
    const auto lower = [=](Operator& op) {
        const Value x = op.input(0);
        Shape axes = normalize_axes(op.known_integers(1, "axes"), x->rank());
        if (!op.flag("noop_with_empty_axes") && axes.empty()) axes = axis_range(0, x->rank());
        std::ranges::sort(axes);
        reduce_input(op, axes, op.flag("keepdims", true), x->type, rule);
    };
    return {lower, {1}};
}

Accumulate plainly(Op combine) {
    return [=](const Fiber& fiber, const Formula& x) { return fiber.reduce(combine, x); };
}

Expr sum_of_powers(const Fiber& fiber, const Formula& x, int64_t p) {
    return fiber.reduce(Op::add, [&](const Index& k) {
        const Expr element = x(k);
        return binary(Op::power, p == 2 ? element : select(element < 0, -element, element), p);
    });
}

Expr norm(const Fiber& fiber, const Formula& x, int64_t p) {
    const Expr sum = sum_of_powers(fiber, x, p);
    return p == 2 ? math("sqrt", sum) : binary(Op::power, sum, 1.0 / static_cast<double>(p));
}

Expr log_sum_exp(const Fiber& fiber, const Formula& x) {
    return fiber.log_sum_exp(
        [&](const Index& k) { return is_real(x(k)->type) ? x(k) : cast(x(k), DataType::f64); });
}

Expr position_of_extreme(const Fiber& fiber, const Formula& x, Op extreme, bool last) {
    const int64_t axis = fiber.axes[0];
    const Expr best = fiber.reduce(extreme, x);
    return fiber.reduce(last ? Op::max : Op::min, [&](const Index& k) {
        return select(equal(x(k), best) || is_nan(x(k)), k[axis], last ? 0 : fiber.shape[axis] - 1);
    });
}

void arg_extreme(Operator& op, Op extreme) {
    const bool last = op.flag("select_last_index");
    reduce_input(
        op, {op.axis(op.input(0), 0)}, op.flag("keepdims", true), DataType::i64,
        [&](const Fiber& fiber, const Formula& x) { return position_of_extreme(fiber, x, extreme, last); });
}

void pool_globally(Operator& op, const Accumulate& rule) {
    reduce_input(op, axis_range(2, op.input(0)->rank()), true, op.input(0)->type, rule);
}

/// Softmax and its kin. Before opset 13 they treat all the axes from `axis` on as one.
OperatorDefinition along_axis(const Accumulate& rule) {
    return {[=](Operator& op) {
        Value x = op.input(0);
        const int64_t axis = op.axis(x, op.opset < 13 ? 1 : -1);
        if (op.opset < 13)
            x = reshaped(op.build, x,
                         inserting(part(x->shape, 0, axis), axis, element_count(part(x->shape, axis))));
        const Value y = op.build.compute(
            x->tensor_type(), [&](const Index& i) { return rule({x->shape, {axis}, i}, elements_of(x)); });
        op.set(0, reshaped(op.build, y, op.input(0)->shape));
    }};
}

void normalize_by_norm(Operator& op) {
    const Value x = op.input(0);
    const int64_t axis = op.axis(x, -1);
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Expr length = norm({x->shape, {axis}, i}, elements_of(x), op.count("p", 2));
        return select(equal(length, 0), 0, load(x, i) / length);
    }));
}

void cumulate(Operator& op, int64_t axis, const Expr& neutral, const Accumulate& rule) {
    const Value x = op.input(0);
    const bool reverse = op.flag("reverse");
    const int64_t shift = op.flag("exclusive") ? 1 : 0;
    const auto mirrored = [&](const Index& i, const Expr& step) {
        return with(i, axis, reverse ? x->shape[axis] - 1 - step : step);
    };
    const Value terms = op.build.compute(x->tensor_type(), [&](const Index& i) {
        return select(i[axis] >= shift, load(x, mirrored(i, i[axis] - shift)), neutral);
    });
    const Value totals = prefix_scan(op.build, terms, axis, neutral, rule);
    op.set(0, op.build.compute(x->tensor_type(),
                               [&](const Index& i) { return load(totals, mirrored(i, i[axis])); }));
}

OperatorDefinition cumulative(Op combine) {
    const auto lower = [=](Operator& op) {
        cumulate(op, normalize_axis(op.known(1).integer(0), op.input(0)->rank()), combine == Op::add ? 0 : 1,
                 plainly(combine));
    };
    return {lower, {1}};
}

}  // namespace

void add_reduction_operators(Registry& registry) {
    registry["ReduceSum"] = reducing(plainly(Op::add));
    registry["ReduceProd"] = reducing(plainly(Op::multiply));
    registry["ReduceMin"] = reducing(plainly(Op::min));
    registry["ReduceMax"] = reducing(plainly(Op::max));
    registry["ReduceMean"] = reducing(&Fiber::mean);
    registry["ReduceL1"] = reducing([](const Fiber& f, const Formula& x) { return norm(f, x, 1); });
    registry["ReduceL2"] = reducing([](const Fiber& f, const Formula& x) { return norm(f, x, 2); });
    registry["ReduceSumSquare"] =
        reducing([](const Fiber& f, const Formula& x) { return sum_of_powers(f, x, 2); });
    registry["ReduceLogSum"] =
        reducing([](const Fiber& f, const Formula& x) { return math("log", f.reduce(Op::add, x)); });
    registry["ReduceLogSumExp"] = reducing(log_sum_exp);
    registry["ArgMax"] = {[](Operator& op) { arg_extreme(op, Op::max); }};
    registry["ArgMin"] = {[](Operator& op) { arg_extreme(op, Op::min); }};

    registry["GlobalAveragePool"] = {[](Operator& op) { pool_globally(op, &Fiber::mean); }};
    registry["GlobalMaxPool"] = {[](Operator& op) { pool_globally(op, plainly(Op::max)); }};
    registry["GlobalLpPool"] = {[](Operator& op) {
        pool_globally(op, [&](const Fiber& f, const Formula& x) { return norm(f, x, op.count("p", 2)); });
    }};

    registry["Softmax"] = along_axis(&Fiber::softmax);
    registry["LogSoftmax"] = along_axis(&Fiber::log_softmax);
    registry["Hardmax"] = along_axis([](const Fiber& f, const Formula& x) {
        return equal(position_of_extreme(f, x, Op::max, false), f.through[f.axes[0]]);
    });
    registry["LpNormalization"] = {normalize_by_norm};

    registry["CumSum"] = cumulative(Op::add);
    registry["CumProd"] = cumulative(Op::multiply);
    registry["LogCumSumExp"] = {
        [](Operator& op) { cumulate(op, op.axis(op.input(0), 0), -kInfinity, log_sum_exp); }};
}

}  // namespace graphlens::runtime
