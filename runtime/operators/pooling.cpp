#include <algorithm>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/window.hpp"

namespace graphlens::runtime {
namespace {

class Pool {
public:
    explicit Pool(Operator& op)
        : x_(op.input(0)), extents_(part(x_->shape, 2)), window_(op, op.integers("kernel_shape")) {
        shape_ = joined(part(x_->shape, 0, 2), window_.slide_over(op, extents_, op.flag("ceil_mode")));
    }

    TensorType type() const { return {x_->type, shape_}; }

    /// Combines `term` of each element under the window at `i`, given with its index; padding gives
    /// `outside`.
    Expr over(const Index& i, Op combine, const Expr& outside,
              const std::function<Expr(const Expr&, const Index&)>& term) const {
        return reduce(combine, window_.kernel, [&](const Index& k) {
            const auto [place, exists] = window_.input_of(part(i, 2), k, extents_);
            const Index source = joined(part(i, 0, 2), place);
            return select(exists, term(load(x_, source), source), outside);
        });
    }

    /// How many taps of the window at `i` are on the input, or on it and its padding.
    Expr taps(const Index& i, bool with_padding) const {
        Expr count = 1;
        for (int64_t axis = 0; axis < window_.axes(); ++axis) {
            const int64_t step = window_.dilations[axis];
            const Expr start = i[2 + axis] * window_.strides[axis] - window_.before[axis];
            const auto below = [&](int64_t limit) {
                return min((max(limit - start, 0) + (step - 1)) / step, window_.kernel[axis]);
            };
            count = count * (with_padding ? below(extents_[axis] + window_.after[axis])
                                          : below(extents_[axis]) - below(0));
        }
        return count;
    }

    bool overhangs_with_dilation() const {
        return std::ranges::any_of(axis_range(0, window_.axes()), [&](int64_t axis) {
            const int64_t end = (shape_[2 + axis] - 1) * window_.strides[axis] + window_.reach(axis);
            return window_.dilations[axis] > 1 &&
                   end > window_.before[axis] + extents_[axis] + window_.after[axis];
        });
    }

private:
    Value x_;
    Shape extents_;
    Window window_;
    Shape shape_;
};

Expr itself(const Expr& element, const Index&) { return element; }

void max_pool(Operator& op) {
    const Pool pool(op);
    const Value x = op.input(0);
    const bool column_major = op.flag("storage_order");
    const auto largest = [&](const Index& i) {
        return pool.over(i, Op::max, literal(lowest(x->type), x->type), itself);
    };
    op.set(0, op.build.compute(pool.type(), largest));
    if (!op.wants(1)) return;
    op.set(1, op.build.compute({DataType::i64, pool.type().shape}, [&](const Index& i) {
        const Expr best = largest(i);
        const Expr first = pool.over(i, Op::min, x->size(), [&](const Expr& element, const Index& source) {
            return select(equal(element, best) || is_nan(element), flatten(source, x->shape), x->size());
        });
        Index index = unflatten(first, x->shape);
        Shape shape = x->shape;
        std::reverse(index.begin() + 2, index.end());
        std::reverse(shape.begin() + 2, shape.end());
        return column_major ? flatten(index, shape) : first;
    }));
}

void average_pool(Operator& op) {
    const Pool pool(op);
    // ONNX's reference counts taps past the padding, and ONNX Runtime does not. PyTorch, which has no
    // dilations, sides with the latter.
    require(!op.flag("count_include_pad") || !pool.overhangs_with_dilation(),
            "with dilations, ceil_mode and count_include_pad together, ONNX's implementations disagree on "
            "the divisor of the last window: pad the input with Pad instead");
    op.set(0, op.build.compute(pool.type(), [&](const Index& i) {
        const Expr sum = pool.over(i, Op::add, 0, itself);
        return sum / like(pool.taps(i, op.flag("count_include_pad")), sum);
    }));
}

void lp_pool(Operator& op) {
    const Pool pool(op);
    const auto p = static_cast<double>(op.count("p", 2));
    const auto power = [&](const Expr& element, const Index&) {
        return binary(Op::power, math("fabs", element), p);
    };
    op.set(0, op.build.compute(pool.type(), [&](const Index& i) {
        return binary(Op::power, pool.over(i, Op::add, 0, power), 1 / p);
    }));
}

void max_unpool(Operator& op) {
    const Window window(op, op.integers("kernel_shape"));
    const Value x = op.input(0, window.axes() + 2);
    require_shape(op.input(1), x->shape);
    Shape shape = x->shape;
    for (int64_t axis = 0; axis < window.axes(); ++axis)
        shape[2 + axis] = (shape[2 + axis] - 1) * window.strides[axis] + window.reach(axis) -
                          window.before[axis] - window.after[axis];
    const Value result =
        op.build.variable(op.build.fill({x->type, op.has(2) ? op.known_integers(2) : shape}, 0));
    op.build.scatter(result, x->shape, [&](const Index& i) {
        const Expr position = load(op.input(1), i);
        return Builder::Update{unflatten(position, result->shape), load(x, i),
                               in_range(position, result->size())};
    });
    op.set(0, result);
}

void columns_to_image(Operator& op) {
    const Value x = op.input(0, 3);
    const Shape image = op.known_integers(1);
    element_count(image);
    Window window(op, op.known_integers(2));
    const Shape blocks = window.slide_over(op, image);
    const int64_t taps = element_count(window.kernel);
    const int64_t channels = x->shape[1] / taps;
    require_shape(x, {x->shape[0], channels * taps, element_count(blocks)});
    op.set(0, op.build.compute({x->type, joined({x->shape[0], channels}, image)}, [&](const Index& i) {
        return reduce(Op::add, window.kernel, [&](const Index& k) {
            const auto [place, exists] = window.output_of(part(i, 2), k, blocks);
            return select(
                exists, load(x, {i[0], i[1] * taps + flatten(k, window.kernel), flatten(place, blocks)}), 0);
        });
    }));
}

}  // namespace

void add_pooling_operators(Registry& registry) {
    registry["MaxPool"] = {max_pool};
    registry["AveragePool"] = {average_pool};
    registry["LpPool"] = {lp_pool};
    registry["MaxUnpool"] = {max_unpool, {2}};
    registry["Col2Im"] = {columns_to_image, {1, 2}};
}

}  // namespace graphlens::runtime
