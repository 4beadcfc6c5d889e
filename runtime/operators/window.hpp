#pragma once

#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {

/// How a window slides over the spatial axes, which are those after the batch and the channels.
struct Window {
    Shape kernel;
    Shape strides;
    Shape dilations;
    Shape before;
    Shape after;

    /// From the attributes strides, dilations and pads.
    Window(Operator& op, Shape kernel_shape);
    /// With no padding and steps of 1.
    explicit Window(Shape kernel_shape);

    int64_t axes() const { return std::ssize(kernel); }
    int64_t reach(int64_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
    /// Splits an axis's padding as the attribute auto_pad says.
    void share_padding(int64_t axis, int64_t total, bool more_after);
    /// Applies auto_pad, and returns the spatial extents of the output.
    Shape slide_over(Operator& op, const Shape& input, bool round_up = false);

    struct Tap {
        Index place;
        Expr exists;
    };
    /// The input position under tap `k` of the window at `output`.
    Tap input_of(const Index& output, const Index& k, const Shape& input_extents) const;
    /// The position of the window that has `input` under tap `k`.
    Tap output_of(const Index& input, const Index& k, const Shape& output_extents) const;
};

/// A forward convolution without bias, whose padding holds `filler`. Int8 operands give float32 sums.
Value convolve(Builder& build, Value x, const Value& w, Window window, const Shape& output, int64_t groups,
               const Expr& filler = 0);

/// The same, as the attributes of a Conv node say.
Value convolve(Operator& op, const Value& x, const Value& w, const Expr& filler = 0);

/// A Conv without its bias, done in int8, if both its operands come from DequantizeLinear. Otherwise empty.
Value convolve_before_dequantizing(Operator& op);

}  // namespace graphlens::runtime
