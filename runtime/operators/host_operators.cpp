#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

/// Operators that are sequential by nature, and whose results the host must wait for in any case.
namespace graphlens::runtime {
namespace {

using Tensors = std::vector<Tensor>;

struct Box {
    std::array<float, 2> low{};
    std::array<float, 2> high{};

    Box(const Tensor& boxes, int64_t index, bool centered) {
        for (size_t axis = 0; axis < 2; ++axis) {
            const auto a = static_cast<float>(boxes.real(4 * index + axis));
            const auto b = static_cast<float>(boxes.real(4 * index + axis + 2));
            low.at(axis) = centered ? a - b / 2 : std::min(a, b);
            high.at(axis) = centered ? a + b / 2 : std::max(a, b);
        }
    }

    float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

    float overlap(const Box& other) const {
        float shared = 1;
        for (size_t axis = 0; axis < 2; ++axis)
            shared *= std::max(
                std::min(high.at(axis), other.high.at(axis)) - std::max(low.at(axis), other.low.at(axis)),
                0.0F);
        return shared > 0 ? shared / (area() + other.area() - shared) : 0;
    }
};

Tensors suppress(const Tensors& inputs, bool centered) {
    const auto setting = [&](size_t input, double fallback) {
        return input < inputs.size() && inputs[input].size() > 0 ? inputs[input].real(0) : fallback;
    };
    const double most = setting(2, 0);
    const double overlap_limit = setting(3, 0);
    const double least_score = setting(4, -kInfinity);
    const Tensor& scores = inputs[1];
    const int64_t classes = scores.shape()[1];
    const int64_t count = scores.shape()[2];
    Shape selected;
    for (int64_t row = 0; row < scores.shape()[0] * classes; ++row) {
        std::vector<std::pair<double, int64_t>> candidates;
        for (int64_t i = 0; i < count; ++i)
            if (const double score = scores.real(row * count + i); score > least_score)
                candidates.emplace_back(-score, i);
        std::ranges::sort(candidates);
        std::vector<Box> kept;
        for (const auto& [rank, i] : candidates) {
            if (static_cast<double>(kept.size()) >= most) break;
            const Box box(inputs[0], row / classes * count + i, centered);
            if (std::ranges::any_of(kept,
                                    [&](const Box& other) { return box.overlap(other) > overlap_limit; }))
                continue;
            kept.push_back(box);
            selected.insert(selected.end(), {row / classes, row % classes, i});
        }
    }
    return {Tensor::of_integers({DataType::i64, {std::ssize(selected) / 3, 3}}, selected)};
}

void non_max_suppression(Operator& op) {
    const Shape& scores = op.input(1, 3)->shape;
    require_shape(op.input(0), {scores[0], scores[2], 4});
    const bool centered = op.flag("center_point_box");
    op.set_all(op.from_host(
        [=](const Node&, const Tensors& inputs) { return suppress(inputs, centered); },
        "it chooses boxes one at a time and their number depends on the data; apply it after the model "
        "to keep one graph"));
}

/// For the slices of `x`, seen as outer x count x inner: where each distinct one first occurs, which of those
/// each slice is, and how often each occurs.
Tensors find_distinct(const Tensor& x, int64_t count, int64_t inner, bool sorted) {
    using Key = std::vector<std::pair<double, int64_t>>;
    std::vector<Key> keys(count);
    for (int64_t i = 0; i < x.size(); ++i) {
        const bool is_nan = std::isnan(x.real(i));
        keys[i / inner % count].emplace_back(
            is_nan ? kInfinity : x.real(i),
            is_real(x.type().element) ? static_cast<int64_t>(is_nan) : x.integer(i));
    }
    std::map<Key, Shape> groups;
    for (int64_t i = 0; i < count; ++i) groups[keys[i]].push_back(i);
    std::vector<Shape> members;
    members.reserve(groups.size());
    for (const auto& [key, group] : groups) members.push_back(group);
    if (!sorted) std::ranges::sort(members);

    std::array<Shape, 3> lists{Shape(), Shape(count), Shape()};
    for (const Shape& group : members) {
        for (const int64_t member : group) lists[1][member] = std::ssize(lists[0]);
        lists[0].push_back(group[0]);
        lists[2].push_back(std::ssize(group));
    }
    Tensors results;
    for (const Shape& list : lists)
        results.push_back(Tensor::of_integers({DataType::i64, {std::ssize(list)}}, list));
    return results;
}

void unique(Operator& op) {
    const Value x =
        op.has_attribute("axis") ? op.input(0) : reshaped(op.build, op.input(0), {op.input(0)->size()});
    const int64_t axis = op.axis(x, 0);
    const auto find = [count = x->shape[axis], inner = element_count(part(x->shape, axis + 1)),
                       sorted = op.flag("sorted", true)](const Node&, const Tensors& inputs) {
        return find_distinct(inputs[0], count, inner, sorted);
    };
    const Values lists = op.from_host(find, "the number of distinct elements depends on the data");
    const Value distinct =
        op.build.compute({x->type, with(x->shape, axis, lists[0]->size())},
                         [&](const Index& i) { return load(x, with(i, axis, load(lists[0], {i[axis]}))); });
    op.set_all(inserting(lists, 0, distinct));
}

}  // namespace

void add_host_operators(Registry& registry) {
    registry["NonMaxSuppression"] = {non_max_suppression};
    registry["Unique"] = {unique};
}

}  // namespace graphlens::runtime
