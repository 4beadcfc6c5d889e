#include "runtime/operators/operator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/text.hpp"
#include "runtime/ir/interpreter.hpp"

namespace graphlens::runtime {

Operator::Operator(const Node& onnx_node, int64_t model_opset, Builder& builder, Surroundings& around)
    : node(onnx_node),
      opset(model_opset),
      build(builder),
      surroundings(around),
      outputs_(node.outputs.size()) {
    for (const std::string& name : node.inputs)
        inputs_.push_back(name.empty() ? Value() : around.value_named(name));
}

const Value& Operator::input(size_t position) const {
    require(has(position), "input {} is missing", position);
    return inputs_[position];
}

const Value& Operator::input(size_t position, int64_t rank) const {
    const Value& value = input(position);
    require(value->rank() == rank, "input {} is {}, but must have {}", position, format_shape(value->shape),
            count_of(rank, "dimension"));
    return value;
}

Values Operator::inputs(size_t first) const {
    Values values;
    for (size_t position = first; position < inputs_.size(); ++position) values.push_back(input(position));
    return values;
}

void Operator::set(size_t output, Value value) {
    if (output < outputs_.size()) outputs_[output] = std::move(value);
}

void Operator::set_all(const Values& values) {
    for (size_t output = 0; output < values.size(); ++output) set(output, values[output]);
}

int64_t Operator::count(std::string_view name, std::optional<int64_t> fallback) {
    const int64_t number = integer(name, fallback);
    require(number > 0 && number <= kMaxElements, "the attribute '{}' cannot be {}", name, number);
    return number;
}

std::string Operator::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
    auto chosen = attribute<std::string>(name, std::string(*choices.begin()));
    require(std::ranges::count(choices, chosen) > 0, "{} is '{}', and only these are supported: {}", name,
            printable(chosen), fmt::join(choices, ", "));
    return chosen;
}

DataType Operator::element_type(std::string_view name, DataType fallback) {
    const int64_t code = integer(name, 0);
    return code == 0 ? fallback : data_type_from_onnx(code);
}

int64_t Operator::axis(const Value& value, std::optional<int64_t> fallback) {
    return normalize_axis(integer("axis", fallback), value->rank());
}

const Graph& Operator::graph(std::string_view name) {
    const Graph* body = attribute<std::shared_ptr<const Graph>>(name).get();
    require(body != nullptr, "the attribute '{}' holds no graph", name);
    return *body;
}

void Operator::refuse_unread_attributes() const {
    for (const auto& [name, value] : node.attributes)
        require(understood_.contains(name), "the attribute '{}' is not supported", printable(name));
}

Tensor Operator::known(size_t position) const {
    need_on_host({input(position)}, "its output's shape depends on a value computed at run time");
    return evaluate(*input(position));
}

Shape Operator::known_integers(size_t position, std::string_view older_attribute) {
    return has(position) ? known(position).integers() : integers(older_attribute);
}

void Operator::need_on_host(const Values& values, const std::string& why) const {
    HostTask task{HostTask::Kind::read, &node, node.label() + " makes the host wait, as " + why};
    for (const Value& value : values)
        if (value && !value->is_constant()) task.operands.push_back(value);
    if (!task.operands.empty()) throw NeedsHost(std::move(task));
}

Values Operator::once(const std::function<Values()>& make) {
    if (!surroundings.memo(node)) {
        Values made = make();
        surroundings.memo(node) = std::move(made);
    }
    for (const auto& [name, value] : node.attributes) ignore(name);
    return *surroundings.memo(node);
}

Values Operator::from_host(const HostOperator& function, const std::string& why) {
    return once([&]() -> Values {
        throw NeedsHost({HostTask::Kind::evaluate, &node, node.label() + " runs on the host, as " + why,
                         inputs_, function});
    });
}

int64_t normalize_axis(int64_t axis, int64_t rank) {
    require(axis >= -rank && axis < rank, "axis {} is out of range for {}", axis,
            count_of(rank, "dimension"));
    return axis < 0 ? axis + rank : axis;
}

Shape normalize_axes(Shape axes, int64_t rank) {
    for (int64_t& axis : axes) axis = normalize_axis(axis, rank);
    require(std::set(axes.begin(), axes.end()).size() == axes.size(), "an axis is named twice");
    return axes;
}

}  // namespace graphlens::runtime
