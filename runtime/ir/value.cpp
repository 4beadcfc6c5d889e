#include "runtime/ir/value.hpp"

#include <algorithm>
#include <numeric>

namespace graphlens::runtime {

Shape ValueInfo::axis_order() const {
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (format.layout == Layout::channels_last)
        std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
}

Shape ValueInfo::strides() const {
    const Shape order = axis_order();
    Shape result(shape.size());
    int64_t stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        result[*axis] = stride;
        stride *= shape[*axis];
    }
    return result;
}

Value make_value(const TensorType& type) {
    element_count(type.shape);
    return std::make_shared<ValueInfo>(ValueInfo{type.element, type.shape, {type.element}});
}

Value stand_in(const ValueInfo& value, Format format) {
    return std::make_shared<ValueInfo>(ValueInfo{value.type, value.shape, format});
}

Value make_constant(Tensor data, std::string name) {
    Value value = make_value(data.type());
    value->content = Digest::of(data.bytes());
    value->data = std::move(data);
    value->name = std::move(name);
    return value;
}

Value owner_of(const Value& value) { return value->alias_of ? owner_of(value->alias_of) : value; }

}  // namespace graphlens::runtime
