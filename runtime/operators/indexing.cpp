#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

using Update = Builder::Update;

void gather(Operator& op) {
    const Value x = op.input(0);
    const Value indices = op.input(1);
    const int64_t axis = op.axis(x, 0);
    const int64_t after = axis + indices->rank();
    const Shape shape = joined(joined(part(x->shape, 0, axis), indices->shape), part(x->shape, axis + 1));
    op.set(0, op.build.compute({x->type, shape}, [&](const Index& i) {
        const Expr picked = wrap_index(load(indices, part(i, axis, after)), x->shape[axis]);
        return load(x, joined(inserting(part(i, 0, axis), axis, picked), part(i, after)));
    }));
}

/// The place in input 0 that an element of input 1, the indices, names along `axis`.
Index element_place(const Operator& op, int64_t axis, const Index& i) {
    const Value& x = op.input(0);
    return with(i, axis, wrap_index(load(op.input(1, x->rank()), i), x->shape[axis]));
}

void gather_elements(Operator& op) {
    const Value x = op.input(0);
    const int64_t axis = op.axis(x, 0);
    op.set(0, op.build.compute({x->type, op.input(1)->shape},
                               [&](const Index& i) { return load(x, element_place(op, axis, i)); }));
}

/// The slices of a tensor that the rows of an index tensor name, as in GatherND and ScatterND.
struct Slices {
    Slices(const Operator& op, int64_t batch_axes) : x(op.input(0)), indices(op.input(1)), batch(batch_axes) {
        require(batch >= 0 && batch < indices->rank() && batch + indices->shape.back() <= x->rank(),
                "indices of {} do not fit {}", format_shape(indices->shape), format_shape(x->shape));
    }

    Shape shape() const {
        return joined(without(indices->shape, indices->rank() - 1),
                      part(x->shape, batch + indices->shape.back()));
    }

    Index place(const Index& i) const {
        const int64_t rows = indices->rank() - 1;
        Index result = part(i, 0, batch);
        for (int64_t k = 0; k < indices->shape.back(); ++k)
            result.push_back(
                wrap_index(load(indices, inserting(part(i, 0, rows), rows, k)), x->shape[batch + k]));
        return joined(result, part(i, rows));
    }

    Value x;
    Value indices;
    int64_t batch;
};

void gather_slices(Operator& op) {
    const Slices slices(op, op.integer("batch_dims", 0));
    op.set(0, op.build.compute({slices.x->type, slices.shape()},
                               [&](const Index& i) { return load(slices.x, slices.place(i)); }));
}

void scatter_updates(Operator& op, const Shape& domain, const std::function<Index(const Index&)>& place) {
    static const std::map<std::string, Op> reductions{
        {"add", Op::add}, {"mul", Op::multiply}, {"min", Op::min}, {"max", Op::max}};
    const auto reduction = reductions.find(op.choice("reduction", {"none", "add", "mul", "min", "max"}));
    require_shape(op.input(2), domain);
    const Value result = op.build.variable(op.input(0));
    op.build.scatter(
        result, domain, [&](const Index& i) { return Update{place(i), load(op.input(2), i)}; },
        reduction == reductions.end() ? std::nullopt : std::optional(reduction->second));
    op.set(0, result);
}

void scatter_elements(Operator& op) {
    const int64_t axis = op.axis(op.input(0), 0);
    scatter_updates(op, op.input(1)->shape, [&](const Index& i) { return element_place(op, axis, i); });
}

void scatter_slices(Operator& op) {
    const Slices slices(op, 0);
    scatter_updates(op, slices.shape(), [&](const Index& i) { return slices.place(i); });
}

void update_cache(Operator& op) {
    const Value cache = op.input(0);
    const Value update = op.input(1, cache->rank());
    const int64_t axis = op.axis(cache, -2);
    const int64_t capacity = cache->shape[axis];
    const bool circular = op.choice("mode", {"linear", "circular"}) == "circular";
    require_shape(update, with(cache->shape, axis, update->shape[axis]));
    op.set(0, op.build.compute(cache->tensor_type(), [&](const Index& i) {
        Expr step = op.has(2) ? i[axis] - load(op.input(2), {i[0]}) : i[axis];
        if (circular) step = (step % capacity + capacity) % capacity;
        return select(in_range(step, update->shape[axis]), load(update, with(i, axis, step)), load(cache, i));
    }));
}

/// The flat positions of the elements of `mask` that are not zero, which are first among its first result,
/// and how many they are. The host reads only that number.
std::pair<Value, int64_t> positions_of_nonzero(Operator& op, const Value& mask) {
    const Values found = op.once([&]() -> Values {
        const Shape flat{mask->size()};
        const auto is_set = [&](const Index& i) {
            return !equal(load(mask, unflatten(i[0], mask->shape)), 0);
        };
        const Value counts =
            prefix_scan(op.build, op.build.compute({DataType::i32, flat}, is_set), 0, 0,
                        [](const Fiber& fiber, const Formula& term) { return fiber.reduce(Op::add, term); });
        const Value positions = Builder::variable({DataType::i32, flat});
        op.build.scatter(positions, flat, [&](const Index& i) {
            return Update{{cast(load(counts, i), DataType::i64) - 1}, i[0], is_set(i)};
        });
        return {positions, op.build.fill({DataType::i64}, load(counts, {flat[0] - 1}))};
    });
    op.need_on_host({found[1]},
                    "its output's shape depends on the data; a mask with Where, or TopK, keeps shapes fixed");
    return {found[0], load_scalar(found[1])->number.integer};
}

void non_zero(Operator& op) {
    const Shape shape = op.input(0)->shape;
    const auto found = positions_of_nonzero(op, op.input(0));
    op.set(0, op.build.compute({DataType::i64, {std::ssize(shape), found.second}}, [&](const Index& i) {
        const Index coordinates = unflatten(cast(load(found.first, {i[1]}), DataType::i64), shape);
        Expr picked = 0;
        for (size_t axis = 0; axis < shape.size(); ++axis)
            picked = select(equal(i[0], axis), coordinates[axis], picked);
        return picked;
    }));
}

void compress(Operator& op) {
    const auto found = positions_of_nonzero(op, op.input(1, 1));
    const Value x =
        op.has_attribute("axis") ? op.input(0) : reshaped(op.build, op.input(0), {op.input(0)->size()});
    const int64_t axis = op.axis(x, 0);
    op.set(0, op.build.compute({x->type, with(x->shape, axis, found.second)}, [&](const Index& i) {
        return load(x, with(i, axis, load(found.first, {i[axis]})));
    }));
}

}  // namespace

void add_indexing_operators(Registry& registry) {
    registry["Gather"] = {gather};
    registry["GatherElements"] = {gather_elements};
    registry["GatherND"] = {gather_slices};
    registry["Scatter"] = registry["ScatterElements"] = {scatter_elements};
    registry["ScatterND"] = {scatter_slices};
    registry["TensorScatter"] = {update_cache};
    registry["NonZero"] = {non_zero};
    registry["Compress"] = {compress};
}

}  // namespace graphlens::runtime
