#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

struct Moments {
    Moments(const Value& x, const Shape& axes, const Index& through) {
        const Fiber fiber{x->shape, axes, through};
        mean = fiber.mean(elements_of(x));
        variance = fiber.mean([&](const Index& k) { return binary(Op::power, load(x, k) - mean, 2); });
    }

    Expr mean;
    Expr variance;
};

Expr inverse_deviation(Operator& op, const Expr& variance) {
    return 1 / math("sqrt", variance + op.real("epsilon", 1e-5F));
}

/// The element of an input that has one for each of `count` channels or groups.
Expr parameter(const Operator& op, size_t input, int64_t count, const Expr& which) {
    require_shape(op.input(input), {count});
    return cast(load(op.input(input), {which}), arithmetic_type(op.input(0)->type));
}

int64_t channels_of(const Value& x) { return x->shape[normalize_axis(1, x->rank())]; }

void batch_normalization(Operator& op) {
    // A vector is a batch with one channel.
    const Value x =
        op.input(0)->rank() == 1 ? reshaped(op.build, op.input(0), {op.input(0)->size(), 1}) : op.input(0);
    const int64_t channels = channels_of(x);
    const double momentum = op.real("momentum", 0.9F);
    require(op.flag("spatial", true), "statistics for each element are not supported");
    std::array<Value, 2> statistics{op.input(3), op.input(4)};
    for (const Value& statistic : statistics) require_shape(statistic, {channels});
    const bool trains = op.flag("training_mode");
    for (size_t k = 0; trains && k < statistics.size(); ++k) {
        statistics.at(k) = op.build.compute({arithmetic_type(x->type), {channels}}, [&](const Index& c) {
            const Moments moments(x, without(axis_range(0, x->rank()), 1), Index(x->rank(), c[0]));
            return k == 0 ? moments.mean : moments.variance;
        });
        op.set(1 + k, op.build.compute(op.input(3 + k)->tensor_type(), [&](const Index& c) {
            return parameter(op, 3 + k, channels, c.at(0)) * momentum +
                   load(statistics.at(k), c) * (1 - momentum);
        }));
    }
    const Value gain = op.build.compute({arithmetic_type(x->type), {channels}}, [&](const Index& c) {
        const Expr scale = parameter(op, 1, channels, c[0]);
        return scale * inverse_deviation(op, like(load(statistics[1], c), scale));
    });
    const Value y = op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Expr element = load(x, i);
        return (element - like(load(statistics[0], {i[1]}), element)) * load(gain, {i[1]}) +
               parameter(op, 2, channels, i[1]);
    });
    op.set(0, reshaped(op.build, y, op.input(0)->shape));
}

void normalize_groups(Operator& op, int64_t groups, bool scales_groups) {
    const Shape shape = op.input(0)->shape;
    const int64_t channels = channels_of(op.input(0));
    require(groups > 0 && channels % groups == 0, "{} channels do not make {} groups", channels, groups);
    const Value x =
        reshaped(op.build, op.input(0), {shape[0], groups, channels / groups, element_count(part(shape, 2))});
    const Value y = op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Moments moments(x, {2, 3}, i);
        const int64_t count = scales_groups ? groups : channels;
        const Expr which = scales_groups ? i[1] : i[1] * x->shape[2] + i[2];
        return (load(x, i) - moments.mean) * inverse_deviation(op, moments.variance) *
                   parameter(op, 1, count, which) +
               parameter(op, 2, count, which);
    });
    op.set(0, reshaped(op.build, y, shape));
}

void group_normalization(Operator& op) {
    op.ignore("stash_type");
    normalize_groups(op, op.count("num_groups"), op.opset < 21);
}

Expr scale_and_shift(const Operator& op, Expr normalized, const Index& i) {
    for (size_t input = 1; op.has(input) && input <= 2; ++input) {
        require_broadcasts(op.input(input), op.input(0)->shape);
        normalized = binary(input == 1 ? Op::multiply : Op::add, normalized,
                            like(load_broadcast(op.input(input), i), normalized));
    }
    return normalized;
}

void layer_normalization(Operator& op) {
    const Value x = op.input(0);
    const Shape axes = axis_range(op.axis(x, -1), x->rank());
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Moments moments(x, axes, i);
        return scale_and_shift(op, (load(x, i) - moments.mean) * inverse_deviation(op, moments.variance), i);
    }));
    TensorType statistic{op.element_type("stash_type", DataType::f32), x->shape};
    for (const int64_t axis : axes) statistic.shape[axis] = 1;
    if (op.wants(1))
        op.set(1, op.build.compute(statistic, [&](const Index& i) { return Moments(x, axes, i).mean; }));
    if (op.wants(2))
        op.set(2, op.build.compute(statistic, [&](const Index& i) {
            return inverse_deviation(op, Moments(x, axes, i).variance);
        }));
}

void rms_normalization(Operator& op) {
    const Value x = op.input(0);
    const Shape axes = axis_range(op.axis(x, -1), x->rank());
    op.ignore("stash_type");
    op.set(0, op.build.compute({op.input(1)->type, x->shape}, [&](const Index& i) {
        const Expr power =
            Fiber{x->shape, axes, i}.mean([&](const Index& k) { return load(x, k) * load(x, k); });
        return scale_and_shift(op, load(x, i) * inverse_deviation(op, power), i);
    }));
}

void mean_variance_normalization(Operator& op) {
    const Value x = op.input(0);
    Shape axes = normalize_axes(op.integers("axes", {0, 2, 3}), x->rank());
    if (axes.empty()) axes = axis_range(0, x->rank());
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Moments moments(x, axes, i);
        return (load(x, i) - moments.mean) / (math("sqrt", moments.variance) + op.real("epsilon", 1e-9F));
    }));
}

void local_response_normalization(Operator& op) {
    const Value x = op.input(0);
    const int64_t channels = channels_of(x);
    const int64_t size = op.count("size");
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Expr sum = reduce(Op::add, size, [&](const Expr& k) {
            const Expr channel = i[1] + k - (size - 1) / 2;
            return select(in_range(channel, channels), binary(Op::power, load(x, with(i, 1, channel)), 2), 0);
        });
        return load(x, i) / binary(Op::power, op.real("bias", 1) + sum * op.real("alpha", 1e-4F) / size,
                                   op.real("beta", 0.75));
    }));
}

}  // namespace

void add_normalization_operators(Registry& registry) {
    registry["BatchNormalization"] = {batch_normalization};
    registry["InstanceNormalization"] = {
        [](Operator& op) { normalize_groups(op, channels_of(op.input(0)), false); }};
    registry["GroupNormalization"] = {group_normalization};
    registry["LayerNormalization"] = {layer_normalization};
    registry["RMSNormalization"] = {rms_normalization};
    registry["MeanVarianceNormalization"] = {mean_variance_normalization};
    registry["LRN"] = {local_response_normalization};
}

}  // namespace graphlens::runtime
