#include <algorithm>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

/// The axes that an operator names, or else the first `count`.
Shape axes_or_first(const Shape& named, int64_t count, int64_t rank) {
    Shape axes = normalize_axes(named.empty() ? axis_range(0, count) : named, rank);
    require(std::ssize(axes) == count, "it names {} axes, but has values for {}", axes.size(), count);
    return axes;
}

void reshape(Operator& op) {
    const Value x = op.input(0);
    Shape shape = op.known_integers(1, "shape");
    const bool zero_is_zero = op.flag("allowzero");
    for (int64_t axis = 0; axis < std::ssize(shape) && axis < x->rank(); ++axis)
        if (shape[axis] == 0 && !zero_is_zero) shape[axis] = x->shape[axis];
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = x->size() / std::max<int64_t>(element_count(shape), 1);
    }
    op.set(0, reshaped(op.build, x, shape));
}

void flatten_to_matrix(Operator& op) {
    const Value x = op.input(0);
    const int64_t named = op.integer("axis", 1);
    const int64_t axis = named == x->rank() ? named : normalize_axis(named, x->rank());
    op.set(0, reshaped(op.build, x,
                       {element_count(part(x->shape, 0, axis)), element_count(part(x->shape, axis))}));
}

void squeeze(Operator& op) {
    const Value x = op.input(0);
    const bool named = op.has(1) || op.has_attribute("axes");
    const Shape axes = normalize_axes(op.known_integers(1, "axes"), x->rank());
    Shape shape;
    for (int64_t axis = 0; axis < x->rank(); ++axis) {
        const bool dropped = named ? std::ranges::count(axes, axis) > 0 : x->shape[axis] == 1;
        require(!dropped || x->shape[axis] == 1, "axis {} of {} is not 1", axis, format_shape(x->shape));
        if (!dropped) shape.push_back(x->shape[axis]);
    }
    op.set(0, reshaped(op.build, x, shape));
}

void unsqueeze(Operator& op) {
    Shape shape = op.input(0)->shape;
    Shape axes = op.known_integers(1, "axes");
    axes = normalize_axes(axes, std::ssize(shape) + std::ssize(axes));
    std::ranges::sort(axes);
    for (const int64_t axis : axes) shape = inserting(shape, axis, 1);
    op.set(0, reshaped(op.build, op.input(0), shape));
}

void transpose(Operator& op) {
    Shape reversed = axis_range(0, op.input(0)->rank());
    std::ranges::reverse(reversed);
    op.set(0, transposed(op.build, op.input(0), op.integers("perm", reversed)));
}

void slice(Operator& op) {
    const Value x = op.input(0);
    const Shape starts = op.known_integers(1, "starts");
    const Shape ends = op.known_integers(2, "ends");
    const Shape axes = axes_or_first(op.known_integers(3, "axes"), std::ssize(starts), x->rank());
    const Shape steps = op.has(4) ? op.known_integers(4) : Shape(starts.size(), 1);
    require(ends.size() == starts.size() && steps.size() == starts.size(),
            "starts, ends and steps differ in length");
    Shape shape = x->shape;
    Shape first(shape.size(), 0);
    Shape stride(shape.size(), 1);
    for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t extent = x->shape[axes[i]];
        const int64_t step = stride[axes[i]] = std::clamp(steps[i], -kMaxElements, kMaxElements);
        require(step != 0, "a step is 0");
        const auto position = [&](int64_t given, int64_t least) {
            return std::min(std::max(given < 0 ? given + extent : given, least),
                            step > 0 ? extent : extent - 1);
        };
        first[axes[i]] = position(starts[i], 0);
        const int64_t distance = position(ends[i], step > 0 ? 0 : -1) - first[axes[i]];
        shape[axes[i]] = std::max<int64_t>((distance + step + (step > 0 ? -1 : 1)) / step, 0);
    }
    op.set(0, op.build.compute({x->type, shape}, [&](Index i) {
        for (size_t axis = 0; axis < i.size(); ++axis) i[axis] = i[axis] * stride[axis] + first[axis];
        return load(x, i);
    }));
}

void split(Operator& op) {
    const Value x = op.input(0);
    const int64_t axis = op.axis(x, 0);
    const int64_t extent = x->shape[axis];
    const int64_t parts = std::ssize(op.node.outputs);
    op.ignore("num_outputs");
    Shape sizes = op.known_integers(1, "split");
    const int64_t even = (extent + parts - 1) / parts;
    for (int64_t i = sizes.empty() ? 0 : parts; i < parts; ++i)
        sizes.push_back(std::clamp<int64_t>(extent - i * even, 0, even));
    int64_t start = 0;
    for (size_t i = 0; i < sizes.size(); start += sizes[i++])
        op.set(i, sliced(op.build, x, axis, start, sizes[i]));
    require(start == extent && std::ssize(sizes) == parts, "its parts do not add up to {}", extent);
}

void tile(Operator& op) {
    const Value x = op.input(0);
    Shape shape = op.known_integers(1);
    require(shape.size() == x->shape.size(), "it needs one repeat count for each axis");
    element_count(shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= x->shape[axis];
    op.set(0, op.build.compute({x->type, shape}, [&](Index i) {
        for (size_t axis = 0; axis < i.size(); ++axis) i[axis] = i[axis] % x->shape[axis];
        return load(x, i);
    }));
}

/// Where `position`, counted from `before` elements ahead of an axis, reads under a mode of Pad.
Expr padding_source(const std::string& mode, const Expr& position, int64_t before, int64_t extent) {
    if (mode == "edge" || extent <= 1) return position - before;
    const int64_t period = mode == "wrap" ? extent : 2 * (extent - 1);
    const Expr phase = (position + (period - before % period)) % period;
    return mode == "wrap" ? phase : min(phase, period - phase);
}

void pad(Operator& op) {
    const Value x = op.input(0);
    const Shape pads = op.known_integers(1, "pads");
    const Shape axes = axes_or_first(op.known_integers(3), std::ssize(pads) / 2, x->rank());
    Shape before(x->rank());
    Shape after(x->rank());
    Shape shape = x->shape;
    for (size_t i = 0; i < axes.size(); ++i) {
        before[axes[i]] = std::clamp(pads[i], -kMaxElements, kMaxElements);
        after[axes[i]] = std::clamp(pads[i + axes.size()], -kMaxElements, kMaxElements);
        shape[axes[i]] += before[axes[i]] + after[axes[i]];
    }
    const std::string mode = op.choice("mode", {"constant", "reflect", "edge", "wrap"});
    const Expr filler = op.has(2) ? load_scalar(op.input(2)) : op.real("value", 0);
    if (mode == "constant") {
        op.set(0, padded(op.build, x, before, after, filler));
        return;
    }
    op.set(0, op.build.compute({x->type, shape}, [&](Index i) {
        for (const int64_t axis : axes) {
            // Negative amounts crop first, and what is left is repeated.
            const int64_t cropped = std::max<int64_t>(-before[axis], 0);
            const int64_t kept = x->shape[axis] - cropped + std::min<int64_t>(after[axis], 0);
            i[axis] =
                clamp(padding_source(mode, i[axis], before[axis] + cropped, kept), 0, kept - 1) + cropped;
        }
        return load(x, i);
    }));
}

void center_crop_pad(Operator& op) {
    const Value x = op.input(0);
    const Shape wanted = op.known_integers(1);
    const Shape axes = axes_or_first(op.integers("axes"), std::ssize(wanted), x->rank());
    element_count(wanted);
    Shape before(x->rank());
    Shape after(x->rank());
    for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t growth = wanted[i] - x->shape[axes[i]];
        before[axes[i]] = growth / 2;
        after[axes[i]] = growth - growth / 2;
    }
    op.set(0, padded(op.build, x, before, after, 0));
}

void move_blocks(Operator& op, bool to_space) {
    const Shape& shape = op.input(0, 4)->shape;
    const int64_t block = op.count("blocksize");
    const bool depth_first = op.choice("mode", {"DCR", "CRD"}) == "DCR";
    const int64_t channels = to_space ? shape[1] / block / block : shape[1];
    const int64_t height = to_space ? shape[2] : shape[2] / block;
    const int64_t width = to_space ? shape[3] : shape[3] / block;
    const auto rearrange = [&](const Shape& split_shape, const Shape& order, const Shape& result) {
        op.set(0,
               reshaped(op.build, transposed(op.build, reshaped(op.build, op.input(0), split_shape), order),
                        result));
    };
    if (!to_space) {
        rearrange({shape[0], channels, height, block, width, block},
                  depth_first ? Shape{0, 3, 5, 1, 2, 4} : Shape{0, 1, 3, 5, 2, 4},
                  {shape[0], element_count(Shape{channels, block, block}), height, width});
    } else if (const Shape result{shape[0], channels, height * block, width * block}; depth_first) {
        rearrange({shape[0], block, block, channels, height, width}, {0, 3, 4, 1, 5, 2}, result);
    } else {
        rearrange({shape[0], channels, block, block, height, width}, {0, 1, 4, 2, 5, 3}, result);
    }
}

void triangle(Operator& op) {
    const Value x = op.input(0);
    const int64_t row = normalize_axis(-2, x->rank());
    const bool upper = op.flag("upper", true);
    const Expr diagonal = op.has(1) ? load_scalar(op.input(1)) : 0;
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Expr above = i[row + 1] - i[row];
        return select(upper ? above >= diagonal : above <= diagonal, load(x, i), 0);
    }));
}

void reverse_sequence(Operator& op) {
    const Value x = op.input(0);
    const int64_t batch = normalize_axis(op.integer("batch_axis", 1), x->rank());
    const int64_t time = normalize_axis(op.integer("time_axis", 0), x->rank());
    require_shape(op.input(1), {x->shape[batch]});
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Expr length = load(op.input(1), {i[batch]});
        return load(x, with(i, time, select(i[time] < length, length - 1 - i[time], i[time])));
    }));
}

}  // namespace

void add_movement_operators(Registry& registry) {
    registry["Reshape"] = {reshape, {1}};
    registry["Flatten"] = {flatten_to_matrix};
    registry["Squeeze"] = {squeeze, {1}};
    registry["Unsqueeze"] = {unsqueeze, {1}};
    registry["Transpose"] = {transpose};
    registry["Slice"] = {slice, {1, 2, 3, 4}};
    registry["Split"] = {split, {1}};
    registry["Tile"] = {tile, {1}};
    registry["Pad"] = {pad, {1, 3}};
    registry["CenterCropPad"] = {center_crop_pad, {1}};
    registry["Expand"] = {
        [](Operator& op) { op.set(0, expanded(op.build, op.input(0), op.known_integers(1))); }, {1}};
    registry["Concat"] = {
        [](Operator& op) { op.set(0, concatenated(op.build, op.inputs(), op.axis(op.input(0), {}))); }};
    registry["DepthToSpace"] = {[](Operator& op) { move_blocks(op, true); }};
    registry["SpaceToDepth"] = {[](Operator& op) { move_blocks(op, false); }};
    registry["Trilu"] = {triangle};
    registry["ReverseSequence"] = {reverse_sequence};
}

}  // namespace graphlens::runtime
