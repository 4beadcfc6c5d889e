#pragma once

#include <span>

#include "runtime/operators/operator.hpp"

/// The pieces that operators are composed from.
namespace graphlens::runtime {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// `list` with one entry replaced, inserted or removed, and a part of it.
template <class T>
std::vector<T> with(std::vector<T> list, int64_t position, const std::type_identity_t<T>& entry) {
    list.at(position) = entry;
    return list;
}
template <class T>
std::vector<T> inserting(std::vector<T> list, int64_t position, const std::type_identity_t<T>& entry) {
    list.insert(list.begin() + position, entry);
    return list;
}
template <class T>
std::vector<T> without(std::vector<T> list, int64_t position) {
    list.erase(list.begin() + position);
    return list;
}
template <class T>
std::vector<T> part(const std::vector<T>& list, int64_t begin, int64_t end = INT64_MAX) {
    end = std::min<int64_t>(end, std::ssize(list));
    return {list.begin() + std::min(begin, end), list.begin() + end};
}
template <class T>
std::vector<T> joined(std::vector<T> list, const std::vector<T>& more) {
    for (const T& entry : more) list.push_back(entry);
    return list;
}

Shape axis_range(int64_t begin, int64_t end);
Shape broadcast_shapes(const Shape& a, const Shape& b);
/// Throws InputError unless `value` broadcasts to `shape`.
void require_broadcasts(const Value& value, const Shape& shape);
void require_shape(const Value& value, const Shape& shape);
/// The element of `value` at an index of a shape that it broadcasts to.
Expr load_broadcast(const Value& value, const Index& index);
/// An index that is data: a negative one counts from the end.
Expr wrap_index(const Expr& index, int64_t extent);
/// Casts to the type of `other`.
Expr like(const Expr& value, const Expr& other);

Value map(Builder& build, const Values& operands, DataType type,
          const std::function<Expr(const std::vector<Expr>&)>& element);
Value converted(Builder& build, const Value& value, DataType type);
Value reshaped(Builder& build, const Value& value, const Shape& shape);
Value transposed(Builder& build, const Value& value, const Shape& permutation);
Value expanded(Builder& build, const Value& value, const Shape& shape);
Value sliced(Builder& build, const Value& value, int64_t axis, int64_t start, int64_t count);
Value concatenated(Builder& build, const Values& values, int64_t axis);
/// A negative amount crops.
Value padded(Builder& build, const Value& value, const Shape& before, const Shape& after, const Expr& filler);

/// The elements that share all of an index but some axes.
struct Fiber {
    Shape shape;
    Shape axes;
    Index through;

    int64_t size() const;
    Expr reduce(Op combine, const Formula& term) const;
    Expr mean(const Formula& term) const;
    Expr log_sum_exp(const Formula& term) const;
    /// The softmax of `term` at `through`.
    Expr softmax(const Formula& term) const;
    Expr log_softmax(const Formula& term) const;
};

/// Inclusive prefix sums along an axis, or another associative reduction whose neutral element is given.
using Accumulate = std::function<Expr(const Fiber&, const Formula&)>;
Value prefix_scan(Builder& build, Value value, int64_t axis, const Expr& neutral,
                  const Accumulate& accumulate);

/// As numpy.matmul, for operands of at least two dimensions.
Value matrix_product(Builder& build, Value a, Value b, bool a_transposed = false, bool b_transposed = false);
/// The same, where either operand may also be a vector.
Value general_product(Builder& build, const Value& a, const Value& b, bool a_transposed = false,
                      bool b_transposed = false);

/// Activation functions by their ONNX names, with ONNX's defaults for parameters that are not given.
Expr activate(std::string_view name, const Expr& x, std::optional<double> alpha = {},
              std::optional<double> beta = {});

}  // namespace graphlens::runtime
