#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

void shape_of(Operator& op) {
    const Value x = op.input(0);
    const auto position = [&](int64_t given) {
        return std::clamp<int64_t>(given < 0 ? given + x->rank() : given, 0, x->rank());
    };
    const Shape extents =
        part(x->shape, position(op.integer("start", 0)), position(op.integer("end", x->rank())));
    op.set(0, make_constant(Tensor::of_integers({DataType::i64, {std::ssize(extents)}}, extents)));
}

void constant_of_shape(Operator& op) {
    const Value element = make_constant(op.attribute<Tensor>("value", Tensor({DataType::f32, {1}})));
    op.set(0, op.build.fill({element->type, op.known_integers(0)}, load_scalar(element)));
}

void range(Operator& op) {
    op.ignore("stash_type");
    const double count = std::ceil((op.known(1).real(0) - op.known(0).real(0)) / op.known(2).real(0));
    require(count <= kMaxElements, "the range has no end within the limit of {} elements", kMaxElements);
    op.set(0, op.build.compute({op.input(0)->type, {static_cast<int64_t>(std::max(count, 0.0))}},
                               [&](const Index& i) {
                                   const Expr start = load_scalar(op.input(0));
                                   return start + like(i[0], start) * load_scalar(op.input(2));
                               }));
}

void eye_like(Operator& op) {
    const Value x = op.input(0, 2);
    op.set(0, op.build.compute({op.element_type("dtype", x->type), x->shape},
                               [&](const Index& i) { return equal(i[1] - i[0], op.integer("k", 0)); }));
}

void one_hot(Operator& op) {
    const Value indices = op.input(0);
    const Value values = op.input(2, 1);
    const int64_t depth = op.known(1).integer(0);
    const int64_t axis = normalize_axis(op.integer("axis", -1), indices->rank() + 1);
    op.set(0, op.build.compute({values->type, inserting(indices->shape, axis, depth)}, [&](const Index& i) {
        const Expr hot = cast(load(indices, without(i, axis)), DataType::i64);
        return load(values, {equal(op.opset < 11 ? hot : wrap_index(hot, depth), i[axis])});
    }));
}

/// a0 - a1 cos(t) + a2 cos(2 t).
void cosine_window(Operator& op, double a0, double a1, double a2) {
    const int64_t size = op.known(0).integer(0);
    const double period = static_cast<double>(size) - (op.flag("periodic", true) ? 0 : 1);
    op.set(0,
           op.build.compute({op.element_type("output_datatype", DataType::f32), {size}}, [&](const Index& i) {
               const Expr angle = cast(i[0], DataType::f64) * (2 * std::numbers::pi / period);
               return a0 - a1 * math("cos", angle) + a2 * math("cos", 2 * angle);
           }));
}

void hamming_window(Operator& op) {
    const bool rounded = op.opset >= 29;
    cosine_window(op, op.real("alpha", rounded ? 0.54 : 25.0 / 46),
                  op.real("beta", rounded ? 0.46 : 21.0 / 46), 0);
}

void affine_grid(Operator& op) {
    const Shape size = op.known_integers(1);
    const int64_t axes = std::ssize(size) - 2;
    require(axes == 2 || axes == 3, "the size must have 4 or 5 entries");
    const Value theta = op.input(0);
    require_shape(theta, {size[0], axes, axes + 1});
    const bool corners = op.flag("align_corners");
    op.set(0,
           op.build.compute({theta->type, inserting(without(size, 1), axes + 1, axes)}, [&](const Index& i) {
               Expr sum = load(theta, {i[0], i.back(), axes});
               for (int64_t k = 0; k < axes; ++k) {
                   // Coordinates run x, y, z: the reverse of the axes.
                   const int64_t extent = size[axes + 1 - k];
                   const Expr twice = like(2 * i[axes - k], sum);
                   const Expr coordinate =
                       corners ? twice / std::max<int64_t>(extent - 1, 1) - 1 : (twice + 1) / extent - 1;
                   sum = sum + load(theta, {i[0], i.back(), k}) * coordinate;
               }
               return sum;
           }));
}

}  // namespace

void add_generator_operators(Registry& registry) {
    registry["Shape"] = {shape_of};
    registry["Size"] = {[](Operator& op) { op.set(0, integer_constant(op.input(0)->size())); }};
    registry["ConstantOfShape"] = {constant_of_shape, {0}};
    registry["Range"] = {range, {0, 1, 2}};
    registry["EyeLike"] = {eye_like};
    registry["OneHot"] = {one_hot, {1}};
    registry["HannWindow"] = {[](Operator& op) { cosine_window(op, 0.5, 0.5, 0); }, {0}};
    registry["BlackmanWindow"] = {[](Operator& op) { cosine_window(op, 0.42, 0.5, 0.08); }, {0}};
    registry["HammingWindow"] = {hamming_window, {0}};
    registry["AffineGrid"] = {affine_grid, {1}};
}

}  // namespace graphlens::runtime
