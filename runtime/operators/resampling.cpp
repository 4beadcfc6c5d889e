#include <algorithm>
#include <cmath>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

/// The weight of a sample at `distance`, which is not negative, in linear or Keys' cubic interpolation.
Expr filter_weight(bool cubic, const Expr& distance, double a) {
    const Expr& d = distance;
    if (!cubic) return max(1 - d, 0);
    return select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                  select(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
}

struct ResizedAxis {
    int64_t axis = 0;
    int64_t input = 0;
    int64_t output = 0;
    double scale = 1;
    double crop_start = 0;
    double crop_end = 1;
};

/// Resize, one axis after another. Positions and weights are constants, worked out in float64.
class Resizer {
public:
    explicit Resizer(Operator& op)
        : op_(op),
          is_old_(op.opset < 11),
          mode_(op.choice("mode", {"nearest", "linear", "cubic"})),
          transform_(is_old_ ? "asymmetric"
                             : op.choice("coordinate_transformation_mode",
                                         {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                          "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                          "tf_crop_and_resize"})),
          rounding_(op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
          cubic_a_(op.real("cubic_coeff_a", -0.75)),
          beyond_(op.real("extrapolation_value", 0)),
          excludes_outside_(op.flag("exclude_outside")),
          antialias_(op.flag("antialias")) {}

    Value resize() {
        const DataType type = op_.input(0)->type;
        const bool needs_reals = mode_ != "nearest" && !is_real(type);
        Value x = needs_reals ? converted(op_.build, op_.input(0), DataType::f32) : op_.input(0);
        for (const ResizedAxis& axis : read_axes())
            if (axis.scale != 1 || axis.crop_start != 0 || axis.crop_end != 1) x = resize_axis(x, axis);
        if (!needs_reals) return x;
        return map(op_.build, {x}, type, [&](const Index& e) {
            return clamp(math("rint", e[0]), like(literal(lowest(type), type), e[0]),
                         like(literal(highest(type), type), e[0]));
        });
    }

private:
    std::vector<double> reals_of(size_t input) const {
        return op_.has(input) ? op_.known(input).reals() : std::vector<double>();
    }

    std::vector<ResizedAxis> read_axes() {
        const Value x = op_.input(0);
        const Shape named = normalize_axes(op_.integers("axes", axis_range(0, x->rank())), x->rank());
        const std::string policy =
            op_.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
        auto scales = op_.attribute<std::vector<double>>("scales", reals_of(is_old_ ? 1 : 2));
        const std::vector<double> sizes = reals_of(3);
        const std::vector<double> crop =
            transform_ == "tf_crop_and_resize" ? reals_of(1) : std::vector<double>();
        require((sizes.empty() ? scales : sizes).size() == named.size() &&
                    (crop.empty() || crop.size() == 2 * named.size()),
                "it needs a scale or a size for each axis");
        scales.resize(named.size());
        for (size_t i = 0; i < sizes.size(); ++i)
            scales[i] = sizes[i] / static_cast<double>(std::max<int64_t>(x->shape[named[i]], 1));
        if (!sizes.empty() && policy != "stretch")
            scales.assign(scales.size(),
                          policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));

        std::vector<ResizedAxis> axes;
        for (size_t i = 0; i < named.size(); ++i) {
            const double length = scales[i] * static_cast<double>(x->shape[named[i]]);
            require(length >= 0 && length <= kMaxElements, "a scale of {} is out of range", scales[i]);
            // Exporters round a scale to float32 expecting its product to be rounded likewise.
            const auto output =
                static_cast<int64_t>(sizes.empty() ? static_cast<float>(length) : std::round(length));
            axes.push_back({named[i], x->shape[named[i]], output, scales[i]});
            if (!crop.empty())
                std::tie(axes[i].crop_start, axes[i].crop_end) = std::pair(crop[i], crop[i + named.size()]);
        }
        return axes;
    }

    Expr source_position(const ResizedAxis& axis, const Expr& index) const {
        Expr i = cast(index, DataType::f64);
        const auto last = static_cast<double>(axis.input - 1);
        const double length = axis.scale * static_cast<double>(axis.input);
        if (transform_ == "asymmetric") return i / axis.scale;
        if (transform_ == "tf_half_pixel_for_nn") return (i + 0.5) / axis.scale;
        if (transform_ == "tf_crop_and_resize" && axis.output == 1)
            return (axis.crop_start + axis.crop_end) / 2 * last;
        if (transform_ == "tf_crop_and_resize" || transform_ == "align_corners")
            return axis.output == 1 ? i
                                    : i * ((axis.crop_end - axis.crop_start) * last) / (axis.output - 1) +
                                          axis.crop_start * last;
        if (transform_ == "pytorch_half_pixel" && axis.output == 1) return i;
        const double centering = (last + 1) / 2 * (1 - static_cast<double>(axis.output) / length);
        return (i + 0.5) / axis.scale - 0.5 + (transform_ == "half_pixel_symmetric" ? centering : 0);
    }

    Expr nearest(const ResizedAxis& axis, const Expr& position) const {
        if (is_old_) return math(axis.scale < 1 ? "ceil" : "floor", position);
        if (rounding_ == "round_prefer_floor") return math("ceil", position - 0.5);
        return rounding_ == "round_prefer_ceil" ? math("floor", position + 0.5) : math(rounding_, position);
    }

    Value tabulate_weights(const ResizedAxis& axis, const Value& first, int64_t taps, double stretch,
                           DataType type) {
        return op_.build.compute({arithmetic_type(type), {axis.output, taps}}, [&](const Index& i) {
            const auto weight = [&](const Expr& k) {
                const Expr sample = load(first, {i[0]}) + k;
                const Expr distance = math("fabs", cast(sample, DataType::f64) - source_position(axis, i[0]));
                const Expr full = filter_weight(mode_ == "cubic", distance / stretch, cubic_a_);
                return excludes_outside_ ? select(in_range(sample, axis.input), full, 0) : full;
            };
            return weight(i[1]) / reduce(Op::add, taps, weight);
        });
    }

    Value resize_axis(const Value& x, const ResizedAxis& axis) {
        const double stretch = antialias_ && axis.output > 0 ? std::max(1 / axis.scale, 1.0) : 1;
        const auto radius = static_cast<int64_t>(std::ceil((mode_ == "cubic" ? 2 : 1) * stretch));
        const Value first = op_.build.compute({DataType::i64, {axis.output}}, [&](const Index& i) {
            const Expr position = source_position(axis, i[0]);
            return mode_ == "nearest" ? nearest(axis, position) : math("floor", position) - (radius - 1);
        });
        const Value weights =
            mode_ == "nearest" ? Value() : tabulate_weights(axis, first, 2 * radius, stretch, x->type);
        return op_.build.compute({x->type, with(x->shape, axis.axis, axis.output)}, [&](const Index& i) {
            const Expr& own = i[axis.axis];
            const auto sample = [&](const Expr& k) {
                return load(x, with(i, axis.axis, load(first, {own}) + k));
            };
            Expr result = !weights ? sample(0) : reduce(Op::add, 2 * radius, [&](const Expr& k) {
                return sample(k) * load(weights, {own, k});
            });
            if (transform_ != "tf_crop_and_resize") return result;
            const Expr position = source_position(axis, own);
            return select(position < 0 || position > axis.input - 1, beyond_, result);
        });
    }

    Operator& op_;
    bool is_old_;
    std::string mode_;
    std::string transform_;
    std::string rounding_;
    double cubic_a_;
    double beyond_;
    bool excludes_outside_;
    bool antialias_;
};

Expr reflect(const Expr& position, double low, double high) {
    if (high <= low) return like(low, position);
    const Expr phase = math("fabs", position - low) % (2 * (high - low));
    return low + min(phase, 2 * (high - low) - phase);
}

void grid_sample(Operator& op) {
    const Value x = op.input(0);
    const int64_t axes = x->rank() - 2;
    const Value grid = op.input(1, x->rank());
    require(axes > 0 && grid->shape[0] == x->shape[0] && grid->shape.back() == axes,
            "the grid does not fit the input");
    const std::string mode = op.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
    const std::string padding = op.choice("padding_mode", {"zeros", "border", "reflection"});
    const double margin = op.flag("align_corners") ? 0 : 0.5;
    const bool cubic = mode.ends_with("cubic");
    const int64_t taps = mode == "nearest" ? 1 : cubic ? 4 : 2;
    const Shape shape = joined(part(x->shape, 0, 2), part(grid->shape, 1, axes + 1));
    op.set(0, op.build.compute({x->type, shape}, [&](const Index& i) {
        return reduce(Op::add, Shape(axes, taps), [&](const Index& k) {
            Index source = part(i, 0, 2);
            Expr weight = cast(1, grid->type);
            for (int64_t axis = 0; axis < axes; ++axis) {
                const auto last = static_cast<double>(x->shape[2 + axis] - 1);
                const Expr unit = load(grid, inserting(without(i, 1), axes + 1, axes - 1 - axis));
                const Expr position = (unit + 1) / 2 * (last + 2 * margin) - margin;
                Expr sample = taps == 1 ? math("rint", position)
                                        : math("floor", position) + like(k[axis] - (taps / 2 - 1), unit);
                if (taps > 1) weight = weight * filter_weight(cubic, math("fabs", sample - position), -0.75);
                if (padding == "zeros") weight = select(sample >= 0 && sample <= last, weight, 0);
                if (padding == "reflection") sample = math("rint", reflect(sample, -margin, last + margin));
                source.push_back(sample);
            }
            return weight * like(load(x, source), weight);
        });
    }));
}

void roi_align(Operator& op) {
    const Value x = op.input(0, 4);
    const Value boxes = op.input(1);
    require_shape(boxes, {op.input(2, 1)->size(), 4});
    const Shape bins{op.count("output_height", 1), op.count("output_width", 1)};
    const int64_t samples = op.integer("sampling_ratio", 0);
    require(samples > 0,
            "a sampling_ratio that adapts to each box is not supported: export with a fixed one");
    const bool averages = op.choice("mode", {"avg", "max"}) == "avg";
    const bool centers = op.opset >= 16 && op.choice("coordinate_transformation_mode",
                                                     {"half_pixel", "output_half_pixel"}) == "half_pixel";
    const double scale = op.real("spatial_scale", 1);
    op.set(0, op.build.compute({x->type, joined({boxes->shape[0], x->shape[1]}, bins)}, [&](const Index& i) {
        // Over the samples of a bin and the four neighbours of each.
        const Expr total =
            reduce(averages ? Op::add : Op::max, {samples, samples, 2, 2}, [&](const Index& k) {
                Index source{load(op.input(2), {i[0]}), i[1]};
                Expr weight = cast(1, x->type);
                for (int64_t axis = 0; axis < 2; ++axis) {
                    const Expr start = load(boxes, {i[0], 1 - axis}) * scale;
                    const Expr length = load(boxes, {i[0], 3 - axis}) * scale - start;
                    const Expr step = (centers ? length : max(length, 1)) / (bins[axis] * samples);
                    const Expr position = start - (centers ? 0.5 : 0) +
                                          (like(i[2 + axis] * samples + k[axis], step) + 0.5) * step;
                    const Expr inside = clamp(position, 0, x->shape[2 + axis] - 1);
                    source.push_back(math("floor", inside) + like(k[2 + axis], inside));
                    weight = select(position < -1 || position > x->shape[2 + axis], 0,
                                    weight * (1 - math("fabs", source.back() - inside)));
                }
                return weight * load(x, source);
            });
        return averages ? total / (samples * samples) : total;
    }));
}

}  // namespace

void add_resampling_operators(Registry& registry) {
    registry["Resize"] =
        registry["Upsample"] = {[](Operator& op) { op.set(0, Resizer(op).resize()); }, {1, 2, 3}};
    registry["GridSample"] = {grid_sample};
    registry["RoiAlign"] = {roi_align};
}

}  // namespace graphlens::runtime
