#include "runtime/operators/tensor_algebra.hpp"

#include <algorithm>
#include <numeric>

namespace graphlens::runtime {
namespace {

/// Halving keeps the expression shallow however many parts there are.
Expr pick_part(std::span<const Value> parts, int64_t axis, const Index& index) {
    if (parts.size() == 1) return load(parts[0], index);
    const std::span<const Value> front = parts.first(parts.size() / 2);
    int64_t extent = 0;
    for (const Value& value : front) extent += value->shape[axis];
    return select(index[axis] < extent, pick_part(front, axis, index),
                  pick_part(parts.subspan(front.size()), axis, with(index, axis, index[axis] - extent)));
}

Shape extents_of(const Fiber& fiber) {
    Shape extents;
    for (const int64_t axis : fiber.axes) extents.push_back(fiber.shape[axis]);
    return extents;
}

}  // namespace

Shape axis_range(int64_t begin, int64_t end) {
    Shape axes(std::max<int64_t>(end - begin, 0));
    std::iota(axes.begin(), axes.end(), begin);
    return axes;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
    if (a.size() < b.size()) return broadcast_shapes(b, a);
    Shape result = a;
    for (size_t axis = 0; axis < b.size(); ++axis) {
        int64_t& extent = result[a.size() - b.size() + axis];
        require(extent == b[axis] || extent == 1 || b[axis] == 1, "the shapes {} and {} do not broadcast",
                format_shape(a), format_shape(b));
        if (extent == 1) extent = b[axis];
    }
    return result;
}

void require_broadcasts(const Value& value, const Shape& shape) {
    if (broadcast_shapes(value->shape, shape) != shape) require_shape(value, shape);
}

void require_shape(const Value& value, const Shape& shape) {
    require(value->shape == shape, "an input is {} where {} is needed", format_shape(value->shape),
            format_shape(shape));
}

Expr load_broadcast(const Value& value, const Index& index) {
    // A load clamps its index, which on an axis of one element is broadcasting.
    return load(value, part(index, std::max<int64_t>(std::ssize(index) - value->rank(), 0)));
}

Expr wrap_index(const Expr& index, int64_t extent) {
    require(!is_real(index->type), "indices must be integers, not {}", name_of(index->type));
    const Expr wide = cast(index, DataType::i64);
    return select(wide < 0, wide + extent, wide);
}

Expr like(const Expr& value, const Expr& other) { return cast(value, other->type); }

Value map(Builder& build, const Values& operands, DataType type,
          const std::function<Expr(const std::vector<Expr>&)>& element) {
    Shape shape;
    for (const Value& operand : operands) shape = broadcast_shapes(shape, operand->shape);
    return build.compute({type, shape}, [&](const Index& i) {
        std::vector<Expr> elements;
        for (const Value& operand : operands) elements.push_back(load_broadcast(operand, i));
        return element(elements);
    });
}

Value converted(Builder& build, const Value& value, DataType type) {
    if (value->type == type) return value;
    return build.compute({type, value->shape}, [&](const Index& i) { return cast(load(value, i), type); });
}

Value reshaped(Builder& build, const Value& value, const Shape& shape) {
    require(element_count(shape) == value->size(), "{} cannot be reshaped to {}", format_shape(value->shape),
            format_shape(shape));
    if (shape == value->shape) return value;
    return build.compute({value->type, shape}, [&](const Index& i) {
        return load(value, unflatten(flatten(i, shape), value->shape));
    });
}

Value transposed(Builder& build, const Value& value, const Shape& permutation) {
    const Shape unchanged = axis_range(0, value->rank());
    require(std::ranges::is_permutation(permutation, unchanged), "the permutation does not fit {}",
            format_shape(value->shape));
    if (permutation == unchanged) return value;
    Shape shape;
    for (const int64_t axis : permutation) shape.push_back(value->shape[axis]);
    return build.compute({value->type, shape}, [&](const Index& i) {
        Index source(i.size());
        for (size_t axis = 0; axis < i.size(); ++axis) source[permutation[axis]] = i[axis];
        return load(value, source);
    });
}

Value expanded(Builder& build, const Value& value, const Shape& shape) {
    if (shape == value->shape) return value;
    return build.compute({value->type, broadcast_shapes(value->shape, shape)},
                         [&](const Index& i) { return load_broadcast(value, i); });
}

Value sliced(Builder& build, const Value& value, int64_t axis, int64_t start, int64_t count) {
    return build.compute({value->type, with(value->shape, axis, count)},
                         [&](const Index& i) { return load(value, with(i, axis, i[axis] + start)); });
}

Value concatenated(Builder& build, const Values& values, int64_t axis) {
    if (values.size() == 1) return values[0];
    TensorType type{values[0]->type, with(values[0]->shape, axis, 0)};
    for (const Value& value : values) {
        require(value->type == type.element && value->rank() > axis &&
                    without(value->shape, axis) == without(type.shape, axis),
                "{} cannot be joined to {}", value->tensor_type().text(), values[0]->tensor_type().text());
        type.shape[axis] += value->shape[axis];
    }
    // A kernel's parameters are limited, and each element evaluates every part.
    constexpr int64_t kMostParts = 8;
    if (std::ssize(values) <= kMostParts)
        return build.compute(type, [&](const Index& i) { return pick_part(values, axis, i); });
    Values groups;
    for (int64_t first = 0; first < std::ssize(values); first += kMostParts)
        groups.push_back(concatenated(build, part(values, first, first + kMostParts), axis));
    return concatenated(build, groups, axis);
}

Value padded(Builder& build, const Value& value, const Shape& before, const Shape& after,
             const Expr& filler) {
    Shape shape = value->shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += before[axis] + after[axis];
    return build.compute({value->type, shape}, [&](Index i) {
        Expr inside = literal({.integer = 1}, DataType::boolean);
        for (size_t axis = 0; axis < i.size(); ++axis) {
            i[axis] = i[axis] - before[axis];
            inside = inside && in_range(i[axis], value->shape[axis]);
        }
        return select(inside, load(value, i), filler);
    });
}

int64_t Fiber::size() const { return element_count(extents_of(*this)); }

Expr Fiber::reduce(Op combine, const Formula& term) const {
    return runtime::reduce(combine, extents_of(*this), [&](const Index& k) {
        Index index = through;
        for (size_t i = 0; i < axes.size(); ++i) index[axes[i]] = k[i];
        return term(index);
    });
}

Expr Fiber::mean(const Formula& term) const { return reduce(Op::add, term) / size(); }

Expr Fiber::log_sum_exp(const Formula& term) const {
    const Expr largest = reduce(Op::max, term);
    const Expr shift = select(math("fabs", largest) < kInfinity, largest, 0);
    return math("log", reduce(Op::add, [&](const Index& k) { return math("exp", term(k) - shift); })) + shift;
}

Expr Fiber::softmax(const Formula& term) const {
    const Expr largest = reduce(Op::max, term);
    const auto weight = [&](const Index& k) { return math("exp", term(k) - largest); };
    return weight(through) / reduce(Op::add, weight);
}

Expr Fiber::log_softmax(const Formula& term) const {
    const Expr largest = reduce(Op::max, term);
    // The largest term's 1 is kept out of the sum, where it would round small terms away.
    const auto is_largest = [&](const Index& k) { return equal(term(k), largest); };
    const Expr others = reduce(
        Op::add, [&](const Index& k) { return select(is_largest(k), 0, math("exp", term(k) - largest)); });
    const Expr ties = reduce(Op::add, [&](const Index& k) { return cast(is_largest(k), DataType::i32); }) - 1;
    return term(through) - largest - math("log1p", others + like(ties, others));
}

Value prefix_scan(Builder& build, Value value, int64_t axis, const Expr& neutral,
                  const Accumulate& accumulate) {
    // After each pass an element covers kRadix times as many of those before it.
    constexpr int64_t kRadix = 16;
    const Shape shape = value->shape;
    for (int64_t covered = 1; covered < shape[axis]; covered *= kRadix) {
        const int64_t taps = std::min(kRadix, (shape[axis] + covered - 1) / covered);
        value = build.compute({arithmetic_type(value->type), shape}, [&](const Index& i) {
            return accumulate({{taps}, {0}, {Expr(0)}}, [&](const Index& k) {
                const Expr source = i[axis] - (taps - 1 - k[0]) * covered;
                return select(source >= 0, load(value, with(i, axis, source)), neutral);
            });
        });
    }
    return value;
}

}  // namespace graphlens::runtime
