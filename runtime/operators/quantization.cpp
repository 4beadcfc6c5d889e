#include <algorithm>

#include "runtime/ir/interpreter.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/operators/window.hpp"

namespace graphlens::runtime {
namespace {

Expr saturated(const Expr& real, DataType type) {
    return clamp(real, like(literal(lowest(type), type), real), like(literal(highest(type), type), real));
}

/// The scale or zero point for the element at `i`: one for the tensor, one along `axis`, or one for a block.
Expr parameter(const Value& values, const Shape& shape, const Index& i, int64_t axis, int64_t block = 0) {
    if (!values) return 0;
    if (values->size() == 1) return load_scalar(values);
    axis = normalize_axis(axis, std::ssize(shape));
    require_shape(values,
                  block > 0 ? with(shape, axis, (shape[axis] + block - 1) / block) : Shape{shape[axis]});
    return block > 0 ? load(values, with(i, axis, i[axis] / block)) : load(values, {i[axis]});
}

/// Reads inputs 1 and 2, the scale and the zero point, and sets the output to `rule` of them and input 0.
void apply_scale(Operator& op, DataType type,
                 const std::function<Expr(const Expr&, const Expr&, const Expr&)>& rule) {
    const Value x = op.input(0);
    const int64_t axis = op.integer("axis", 1);
    const int64_t block = std::min(op.integer("block_size", 0), kMaxElements);
    op.set(0, op.build.compute({type, x->shape}, [&](const Index& i) {
        return rule(load(x, i), parameter(op.input(1), x->shape, i, axis, block),
                    parameter(op.optional(2), x->shape, i, axis, block));
    }));
}

void quantize(Operator& op) {
    const DataType type = op.element_type("output_dtype", op.has(2) ? op.input(2)->type : DataType::u8);
    const DataType precision = op.element_type("precision", op.input(1)->type);
    op.ignore("saturate");
    apply_scale(op, type, [&](const Expr& x, const Expr& scale, const Expr& zero) {
        const Expr steps = math("rint", cast(cast(x, precision) / cast(scale, precision), precision));
        return saturated(steps + like(zero, steps), type);
    });
}

void dequantize(Operator& op) {
    apply_scale(op, op.element_type("output_dtype", op.input(1)->type),
                [](const Expr& x, const Expr& scale, const Expr& zero) {
                    return like(cast(x, DataType::i32) - cast(zero, DataType::i32), scale) * scale;
                });
}

void quantize_dynamically(Operator& op) {
    const Value x = op.input(0);
    const Expr least = min(reduce(Op::min, x->shape, elements_of(x)), 0);
    const Expr width = max(reduce(Op::max, x->shape, elements_of(x)), 0) - least;
    const Value scale = op.build.fill({DataType::f32}, select(equal(width, 0), 1, width / 255));
    const Value zero =
        op.build.fill({DataType::u8}, math("rint", saturated(-least / load_scalar(scale), DataType::u8)));
    const Value y = map(op.build, {x, scale, zero}, DataType::u8, [](const Index& e) {
        return saturated(math("rint", e[0] / e[1]) + like(e[2], e[0]), DataType::u8);
    });
    op.set_all({y, scale, zero});
}

/// A parameter of a matrix operand: for the tensor, for each row or column (`axis`), or broadcast.
Expr matrix_parameter(const Value& values, const Shape& shape, const Index& i, int64_t axis) {
    return values && values->rank() > 1 ? load_broadcast(values, i) : parameter(values, shape, i, axis);
}

Value centered(Builder& build, const Value& x, const Value& zero, int64_t axis) {
    return build.compute({DataType::i32, x->shape}, [&](const Index& i) {
        return cast(load(x, i), DataType::i32) -
               cast(matrix_parameter(zero, x->shape, i, axis), DataType::i32);
    });
}

Value integer_product(Builder& build, const Value& a, const Value& a_zero, const Value& b,
                      const Value& b_zero) {
    return general_product(build, centered(build, a, a_zero, -2), centered(build, b, b_zero, -1));
}

bool is_all_zero(const Value& values) {
    return !values ||
           (values->is_constant() && std::ranges::count(evaluate(*values).integers(), 0) == values->size());
}

/// Sums of (x - x_zero) * (w - w_zero). With `exact`, even those that float32 cannot hold.
Value integer_convolution(Operator& op, const Value& x, const Value& x_zero, const Value& w,
                          const Value& w_zero, bool exact) {
    constexpr int64_t kTermsExactInFloat = 1024;
    const Shape filter = part(w->shape, 1);
    if (w->type != DataType::i8 || size_of(x->type) != 1 || !is_all_zero(w_zero) ||
        (exact && element_count(filter) > kTermsExactInFloat))
        return convolve(op, centered(op.build, x, x_zero, 1), centered(op.build, w, w_zero, 0));

    // cuDNN multiplies plain int8, so the zero point of x is taken out afterwards, with the sums of the
    // weights.
    const int64_t shift = x->type == DataType::u8 ? 128 : 0;
    const Expr zero = (x_zero ? cast(load_scalar(x_zero), DataType::i32) : cast(0, DataType::i32)) - shift;
    const Value shifted = shift == 0 ? x : map(op.build, {x}, DataType::i8, [&](const Index& e) {
        return cast(e[0], DataType::i32) - shift;
    });
    const Value sums = convolve(op, shifted, w, cast(zero, DataType::i8));
    const Value weight_sums = op.build.compute({DataType::i32, {w->shape[0]}}, [&](const Index& i) {
        return reduce(Op::add, filter,
                      [&](const Index& k) { return cast(load(w, inserting(k, 0, i[0])), DataType::i32); });
    });
    return op.build.compute({DataType::i32, sums->shape}, [&](const Index& i) {
        return cast(load(sums, i), DataType::i32) - zero * load(weight_sums, {i[1]});
    });
}

/// Inputs 6 and 7 are the output's scale and zero point.
void requantize(Operator& op, const Shape& shape, const Formula& sum, const Formula& scale) {
    const DataType type = op.input(7)->type;
    op.set(0, op.build.compute({type, shape}, [&](const Index& i) {
        const Expr factor = scale(i) / load_scalar(op.input(6));
        return saturated(math("rint", like(sum(i), factor) * factor) + like(load_scalar(op.input(7)), factor),
                         type);
    }));
}

void quantized_product(Operator& op) {
    const Value sums = integer_product(op.build, op.input(0), op.input(2), op.input(3), op.input(5));
    requantize(op, sums->shape, elements_of(sums), [&](const Index& i) {
        return matrix_parameter(op.input(1), sums->shape, i, -2) *
               matrix_parameter(op.input(4), sums->shape, i, -1);
    });
}

void quantized_convolution(Operator& op) {
    const Value sums = integer_convolution(op, op.input(0), op.input(2), op.input(3), op.input(5), false);
    requantize(
        op, sums->shape,
        [&](const Index& i) { return load(sums, i) + parameter(op.optional(8), sums->shape, i, 1); },
        [&](const Index& i) { return load_scalar(op.input(1)) * parameter(op.input(4), sums->shape, i, 1); });
}

/// The DequantizeLinear behind an input, if it turns 8-bit integers into reals with one scale for each slice
/// along the first axis or, without `allows_slices`, for all.
std::optional<Operator> dequantizer_of(Operator& op, size_t input, bool allows_slices) {
    const Node* node = op.surroundings.producer_of(op.node.inputs[input]);
    if (node == nullptr || node->type != "DequantizeLinear") return std::nullopt;
    Operator source(*node, op.opset, op.build, op.surroundings);
    // An earlier stage may have let its inputs go.
    for (size_t i = 0; i < node->inputs.size(); ++i)
        if (!node->inputs[i].empty() && !source.has(i)) return std::nullopt;
    const bool by_slice =
        allows_slices && source.integer("axis", 1) == 0 && source.integer("block_size", 0) == 0;
    if (size_of(source.input(0)->type) != 1 || (source.input(1)->size() != 1 && !by_slice))
        return std::nullopt;
    return source;
}

}  // namespace

Value convolve_before_dequantizing(Operator& op) {
    if (op.input(0)->type != DataType::f32 || op.input(1)->type != DataType::f32) return {};
    const std::optional<Operator> x = dequantizer_of(op, 0, false);
    const std::optional<Operator> w = x ? dequantizer_of(op, 1, true) : std::nullopt;
    if (!w || w->input(0)->type != DataType::i8 || !is_all_zero(w->optional(2))) return {};
    const Value sums = integer_convolution(op, x->input(0), x->optional(2), w->input(0), {}, false);
    return op.build.compute({DataType::f32, sums->shape}, [&](const Index& i) {
        const Expr scale = cast(load_scalar(x->input(1)), DataType::f32) *
                           cast(parameter(w->input(1), sums->shape, i, 1), DataType::f32);
        return like(load(sums, i), scale) * scale;
    });
}

void add_quantization_operators(Registry& registry) {
    registry["QuantizeLinear"] = {quantize};
    registry["DequantizeLinear"] = {dequantize};
    registry["DynamicQuantizeLinear"] = {quantize_dynamically};
    registry["QLinearMatMul"] = {quantized_product};
    registry["QLinearConv"] = {quantized_convolution};
    registry["MatMulInteger"] = {[](Operator& op) {
        op.set(0, integer_product(op.build, op.input(0), op.optional(2), op.input(1), op.optional(3)));
    }};
    registry["ConvInteger"] = {[](Operator& op) {
        op.set(0, integer_convolution(op, op.input(0), op.optional(2), op.input(1), op.optional(3), true));
    }};
}

}  // namespace graphlens::runtime
