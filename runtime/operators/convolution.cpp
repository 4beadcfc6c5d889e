#include <algorithm>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/window.hpp"
#include "runtime/planning/tiling.hpp"

namespace graphlens::runtime {
namespace {

using Pass = Convolution::Pass;

/// The three passes of one convolution, as formulas.
struct Passes {
    const Convolution& problem;
    const Window& window;

    int64_t group_inputs() const { return problem.w->shape[1]; }
    int64_t group_outputs() const { return problem.w->shape[0] / (problem.x->shape[1] / group_inputs()); }

    Expr input_under(const Expr& image, const Expr& filter, const Expr& channel, const Index& output,
                     const Index& k) const {
        const auto [place, exists] = window.input_of(output, k, part(problem.x->shape, 2));
        return select(
            exists,
            load(problem.x, joined({image, filter / group_outputs() * group_inputs() + channel}, place)), 0);
    }

    Expr forward(const Index& i) const {
        const auto widen = [](const Expr& x) { return x->type == DataType::i8 ? cast(x, DataType::i32) : x; };
        return reduce(Op::add, part(problem.w->shape, 1), [&](const Index& k) {
            return widen(input_under(i[0], i[1], k[0], part(i, 2), part(k, 1))) *
                   widen(load(problem.w, inserting(k, 0, i[1])));
        });
    }

    Expr backward_data(const Index& i) const {
        return reduce(Op::add, inserting(window.kernel, 0, group_outputs()), [&](const Index& k) {
            const Expr filter = i[1] / group_inputs() * group_outputs() + k[0];
            const auto [place, exists] = window.output_of(part(i, 2), part(k, 1), part(problem.y->shape, 2));
            const Expr weight = load(problem.w, joined({filter, i[1] % group_inputs()}, part(k, 1)));
            return select(exists, load(problem.y, joined({i[0], filter}, place)) * weight, 0);
        });
    }

    Expr backward_filter(const Index& i) const {
        return reduce(Op::add, without(problem.y->shape, 1), [&](const Index& k) {
            return input_under(k[0], i[0], i[1], part(k, 1), part(i, 2)) *
                   load(problem.y, inserting(k, 1, i[0]));
        });
    }

    Expr element(const Index& i) const {
        if (problem.pass == Pass::forward) return forward(i);
        return problem.pass == Pass::backward_data ? backward_data(i) : backward_filter(i);
    }
};

/// Tensor cores and our own kernels want that; cuDNN's exact float32 engines are mostly for channels first.
bool wants_channels_last(const Builder& build, const Convolution& problem) {
    const Value& w = problem.w;
    if (size_of(build.library_storage(w->type)) < 4 || build.precision() == Precision::tf32) return true;
    if (!build.tiles_small_products() || w->type != DataType::f32 || !w->is_constant() ||
        problem.pass != Pass::forward)
        return false;
    const bool is_grouped = problem.x->shape[1] != w->shape[1];
    return is_grouped ? w->shape[1] == 1
                      : w->size() > 0 && problem.y->size() > 0 && choose_tiling(problem, false).has_value();
}

/// Computes the one of x, w and y that `pass` names, of which only the type is given. Padding is symmetric.
Value run_pass(Builder& build, Pass pass, const std::array<Value, 3>& xwy, const Window& window,
               int64_t groups) {
    Convolution problem{pass, xwy[0], xwy[1], xwy[2], window.strides, window.dilations, window.before};
    const Shape& filters = problem.w->shape;
    require(problem.w->type == problem.x->type && filters[1] > 0 && filters[0] > 0 &&
                filters[0] % groups == 0 && problem.x->shape[1] == filters[1] * groups &&
                problem.y->shape[1] == filters[0],
            "weights of {} in {} groups do not fit {}", problem.w->tensor_type().text(), groups,
            problem.x->tensor_type().text());
    Value result = pass == Pass::forward ? problem.y : pass == Pass::backward_data ? problem.x : problem.w;
    const Formula definition = [&](const Index& i) { return Passes{problem, window}.element(i); };
    const DataType type = problem.x->type;
    if (window.axes() > 3 || problem.x->size() == 0 || (!is_real(type) && type != DataType::i8))
        return build.compute(result->tensor_type(), definition);

    const bool is_channels_last = wants_channels_last(build, problem);
    for (Value* operand : {&problem.x, &problem.w, &problem.y}) {
        // Sums of integers stay in float32, which holds them.
        const Format format{is_real(type) ? build.library_storage(type) : (*operand)->type,
                            is_channels_last ? Layout::channels_last : Layout::row_major};
        if (*operand == result) result->format = format;
        *operand = build.in_format(*operand, format);
    }
    build.emit(LibraryCall{problem, kernel_for(result, definition)});
    return result;
}

/// cuDNN's engines pad both sides alike, and with zeros.
Value pad_unless_symmetric(Builder& build, const Value& x, Window& window, const Expr& filler) {
    if (window.before == window.after && filler.is_literal(0)) return x;
    Value result = padded(build, x, joined({0, 0}, window.before), joined({0, 0}, window.after), filler);
    window.before = window.after = Shape(window.axes(), 0);
    return result;
}

/// Makes channels of the positions within a stride, which leaves a smaller window that moves by 1. An image's
/// three channels then need little padding.
Value convolve_blocks(Builder& build, const Value& x, const Value& w, const Window& window,
                      const Shape& output) {
    const Shape block = inserting(window.strides, window.axes(), x->shape[1]);
    const auto in_blocks = [&](const Value& value, const Shape& extents, const Shape& before) {
        const Shape shape = joined({value->shape[0], element_count(block)}, extents);
        return build.compute({value->type, shape}, [&](const Index& i) {
            const Index within = unflatten(i[1], block);
            Index place{i[0], within.back()};
            Expr exists = literal({.integer = 1}, DataType::boolean);
            for (int64_t axis = 0; axis < window.axes(); ++axis) {
                place.push_back(i[2 + axis] * block[axis] + within[axis] - before[axis]);
                exists = exists && in_range(place.back(), value->shape[2 + axis]);
            }
            return select(exists, load(value, place), 0);
        });
    };
    Shape taps;
    Shape blocks;
    for (int64_t axis = 0; axis < window.axes(); ++axis) {
        taps.push_back(divide_up(window.kernel[axis], block[axis]));
        blocks.push_back(output[axis] + taps.back() - 1);
    }
    return convolve(build, in_blocks(x, blocks, window.before), in_blocks(w, taps, Shape(window.axes(), 0)),
                    Window(taps), output, 1);
}

/// Whether that leaves fewer terms in each sum, once channels are padded to a multiple of `unit`. A window
/// that is no whole number of blocks grows by weights of 0, through which a NaN spreads: only 16 bits may do
/// that.
bool gains_from_blocks(const Window& window, int64_t channels, int64_t unit) {
    constexpr int64_t kUnitOf16Bits = 8;
    int64_t block = channels;
    int64_t taps = 1;
    for (int64_t axis = 0; axis < window.axes(); ++axis) {
        if (window.dilations[axis] != 1 || window.strides[axis] > window.kernel[axis]) return false;
        if (window.kernel[axis] % window.strides[axis] != 0 && unit != kUnitOf16Bits) return false;
        block *= window.strides[axis];
        taps *= divide_up(window.kernel[axis], window.strides[axis]);
    }
    return taps * divide_up(block, unit) < element_count(window.kernel) * divide_up(channels, unit);
}

Window window_of_weights(Operator& op, const Value& w) {
    require(op.integers("kernel_shape", part(w->shape, 2)) == part(w->shape, 2),
            "kernel_shape differs from the weights' shape");
    return {op, part(w->shape, 2)};
}

Value with_bias(Operator& op, const Value& y) {
    if (!op.has(2)) return y;
    require_shape(op.input(2), {y->shape[1]});
    return op.build.compute(y->tensor_type(),
                            [&](const Index& i) { return load(y, i) + load(op.input(2), {i[1]}); });
}

void convolve_transposed(Operator& op) {
    const Value y = op.input(0);
    const Value w = op.input(1, y->rank());
    Window window = window_of_weights(op, w);
    const int64_t groups = op.count("group", 1);
    const Shape extra = op.integers("output_padding", Shape(window.axes(), 0));
    const Shape wanted = op.integers("output_shape");
    const std::string mode = op.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
    require(std::ssize(extra) == window.axes() && (wanted.empty() || wanted.size() == extra.size()),
            "output_padding and output_shape need one entry for each spatial axis");
    element_count(extra);
    element_count(wanted);

    // What cuDNN cannot express as symmetric padding is cropped from its result, or added to it.
    Shape shape{y->shape[0], w->shape[1] * groups};
    Shape grow_before(y->rank());
    Shape grow_after(y->rank());
    for (int64_t axis = 0; axis < window.axes(); ++axis) {
        const int64_t stride = window.strides[axis];
        const int64_t full = (y->shape[2 + axis] - 1) * stride + window.reach(axis);
        if (!wanted.empty() || mode.starts_with("SAME")) {
            const int64_t total =
                full + extra[axis] - (wanted.empty() ? y->shape[2 + axis] * stride : wanted[axis]);
            window.share_padding(axis, total, mode == "SAME_UPPER");
        }
        const int64_t end_padding = window.after[axis] - extra[axis];
        const int64_t padding = std::max<int64_t>(std::min(window.before[axis], window.after[axis]), 0);
        const int64_t tail = std::clamp<int64_t>(padding - end_padding, 0, stride - 1);
        const int64_t symmetric = padding - end_padding > tail ? 0 : padding;
        shape.push_back(full - 2 * symmetric + tail);
        grow_before[2 + axis] = symmetric - window.before[axis];
        grow_after[2 + axis] = symmetric - end_padding - tail;
        window.before[axis] = window.after[axis] = symmetric;
    }
    const Value x =
        run_pass(op.build, Pass::backward_data, {make_value({y->type, shape}), w, y}, window, groups);
    op.set(0, with_bias(op, padded(op.build, x, grow_before, grow_after, 0)));
}

/// The gradient of a Conv's weights, from its input and the gradient of its output.
void filter_gradient(Operator& op) {
    Window window(op, op.integers("kernel_shape"));
    const Value x = op.input(0, window.axes() + 2);
    const Value y = op.input(1, x->rank());
    const int64_t groups = op.count("group", 1);
    require_shape(y, joined({x->shape[0], y->shape[1]}, window.slide_over(op, part(x->shape, 2))));
    const Value w = make_value({y->type, joined({y->shape[1], x->shape[1] / groups}, window.kernel)});
    const Value source = pad_unless_symmetric(op.build, x, window, 0);
    op.set(0, run_pass(op.build, Pass::backward_filter, {source, w, y}, window, groups));
}

void causal_convolution(Operator& op) {
    const Value x = op.input(0, 3);
    const Value w = op.input(1, 3);
    Window window({w->shape[2]});
    window.dilations = {op.count("dilation", 1)};
    const Shape state = with(x->shape, 2, window.reach(0) - 1);
    if (op.has(3)) require_shape(op.input(3), state);
    const Value history =
        concatenated(op.build, {op.has(3) ? op.input(3) : op.build.fill({x->type, state}, 0), x}, 2);
    const Value y = with_bias(
        op, x->size() == 0 ? x : convolve(op.build, history, w, window, {x->shape[2]}, x->shape[1]));
    const bool is_linear = op.choice("activation", {"none", "silu", "swish"}) == "none";
    op.set(0, is_linear ? y : map(op.build, {y}, y->type, [](const Index& e) {
               return e[0] * activate("Sigmoid", e[0]);
           }));
    op.set(1, sliced(op.build, history, 2, x->shape[2], state[2]));
}

}  // namespace

Value convolve(Builder& build, Value x, const Value& w, Window window, const Shape& output, int64_t groups,
               const Expr& filler) {
    const Shape shape = joined({x->shape[0], w->shape[0]}, output);
    const auto unit = static_cast<int64_t>(16 / size_of(build.library_storage(x->type)));
    const int64_t spare = (unit - x->shape[1] % unit) % unit;
    if (groups == 1 && spare > 0 && is_real(x->type) && x->shape[1] == w->shape[1] &&
        wants_channels_last(build, {Pass::forward, x, w, make_value({x->type, shape})})) {
        if (w->is_constant() && filler.is_literal(0) && gains_from_blocks(window, x->shape[1], unit))
            return convolve_blocks(build, x, w, window, output);
        // Channels are read 16 bytes at a time.
        const Shape none(x->rank(), 0);
        const auto widened = [&](const Value& value) {
            return padded(build, value, none, with(none, 1, spare), 0);
        };
        return convolve(build, widened(x), widened(w), window, output, groups, filler);
    }
    x = pad_unless_symmetric(build, x, window, filler);
    const Value y = make_value({x->type == DataType::i8 ? DataType::f32 : x->type, shape});
    return run_pass(build, Pass::forward, {x, w, y}, window, groups);
}

Value convolve(Operator& op, const Value& x, const Value& w, const Expr& filler) {
    Window window = window_of_weights(op, w);
    const Shape output = window.slide_over(op, part(x->shape, 2));
    return convolve(op.build, x, w, window, output, op.count("group", 1), filler);
}

void add_convolution_operators(Registry& registry) {
    registry["Conv"] = {[](Operator& op) {
        const Value quantized = convolve_before_dequantizing(op);
        op.set(0, with_bias(op, quantized ? quantized : convolve(op, op.input(0), op.input(1))));
    }};
    registry["ConvTranspose"] = {convolve_transposed};
    registry["CausalConvWithState"] = {causal_convolution};
    registry["graphlens.ConvBackwardFilter"] = {filter_gradient};
}

}  // namespace graphlens::runtime
