#include "runtime/operators/window.hpp"

#include <algorithm>

namespace graphlens::runtime {

Window::Window(Shape kernel_shape)
    : kernel(std::move(kernel_shape)),
      strides(kernel.size(), 1),
      dilations(strides),
      before(kernel.size(), 0),
      after(before) {}

Window::Window(Operator& op, Shape kernel_shape) : Window(std::move(kernel_shape)) {
    strides = op.integers("strides", strides);
    dilations = op.integers("dilations", dilations);
    const Shape pads = op.integers("pads", joined(before, after));
    require(axes() > 0 && strides.size() == kernel.size() && dilations.size() == kernel.size() &&
                pads.size() == 2 * kernel.size(),
            "its kernel, strides, dilations and pads disagree on the number of axes");
    const auto all_from = [](const Shape& numbers, int64_t least) {
        return std::ranges::all_of(numbers,
                                   [&](int64_t number) { return number >= least && number <= kMaxElements; });
    };
    require(all_from(joined(joined(kernel, strides), dilations), 1) && all_from(pads, 0),
            "its kernel, strides and dilations must be positive, and its pads not negative");
    before = part(pads, 0, axes());
    after = part(pads, axes());
}

void Window::share_padding(int64_t axis, int64_t total, bool more_after) {
    const int64_t half = total >= 0 ? total / 2 : (total - 1) / 2;
    before[axis] = more_after ? half : total - half;
    after[axis] = total - before[axis];
}

Shape Window::slide_over(Operator& op, const Shape& input, bool round_up) {
    require(std::ssize(input) == axes(), "its window has {} axes, but its input has {}", axes(),
            input.size());
    const std::string mode = op.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
    Shape output(axes());
    for (int64_t axis = 0; axis < axes(); ++axis) {
        const int64_t stride = strides[axis];
        if (mode != "NOTSET") {
            const int64_t needed = (input[axis] - 1) / stride * stride + reach(axis) - input[axis];
            share_padding(axis, mode == "VALID" ? 0 : std::max<int64_t>(needed, 0), mode == "SAME_UPPER");
        }
        const int64_t room = input[axis] + before[axis] + after[axis] - reach(axis) +
                             (round_up && mode == "NOTSET" ? stride - 1 : 0);
        require(room >= 0, "its window is larger than its padded input");
        output[axis] = room / stride + 1;
        // No window starts in the padding at the end.
        if (round_up && (output[axis] - 1) * stride >= input[axis] + before[axis]) --output[axis];
    }
    return output;
}

Window::Tap Window::input_of(const Index& output, const Index& k, const Shape& input_extents) const {
    Tap tap{{}, literal({.integer = 1}, DataType::boolean)};
    for (int64_t axis = 0; axis < axes(); ++axis) {
        tap.place.push_back(output[axis] * strides[axis] + k[axis] * dilations[axis] - before[axis]);
        tap.exists = tap.exists && in_range(tap.place.back(), input_extents[axis]);
    }
    return tap;
}

Window::Tap Window::output_of(const Index& input, const Index& k, const Shape& output_extents) const {
    Tap tap{{}, literal({.integer = 1}, DataType::boolean)};
    for (int64_t axis = 0; axis < axes(); ++axis) {
        const Expr start = input[axis] + before[axis] - k[axis] * dilations[axis];
        tap.place.push_back(start / strides[axis]);
        tap.exists = tap.exists && equal(start % strides[axis], 0) &&
                     in_range(start, output_extents[axis] * strides[axis]);
    }
    return tap;
}

}  // namespace graphlens::runtime
