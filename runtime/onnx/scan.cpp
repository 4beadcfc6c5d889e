#include "runtime/onnx/scan.hpp"

#include "core/support/error.hpp"

namespace graphlens::runtime {
namespace {

template <class T>
T attribute_of(const Node& node, const std::string& name, T fallback) {
    const auto found = node.attributes.find(name);
    if (found == node.attributes.end()) return fallback;
    if (const T* value = std::get_if<T>(&found->second)) return *value;
    throw InputError("{}: the attribute '{}' has the wrong type", node.label(), name);
}

Shape list_of(const Node& node, const std::string& name, size_t count) {
    Shape list = attribute_of(node, name, Shape(count, 0));
    if (list.size() != count) throw InputError("{}: {} needs {} entries", node.label(), name, count);
    return list;
}

/// An Einsum equation that moves the first axis to `axis`, whatever the rank.
std::string moving_first_axis(int64_t axis) {
    const std::string others = std::string("bcdefghijklmnopq").substr(0, axis < 0 ? -(axis + 1) : axis);
    return axis < 0 ? fmt::format("a...{0}->...a{0}", others) : fmt::format("a{0}...->{0}a...", others);
}

}  // namespace

std::vector<Node> scan_as_loop(const Node& scan, const NameSource& names) {
    const auto given = attribute_of<std::shared_ptr<const Graph>>(scan, "body", nullptr);
    const auto sequences = static_cast<size_t>(attribute_of<int64_t>(scan, "num_scan_inputs", 0));
    const size_t states = scan.inputs.size() - sequences;
    if (!given || sequences == 0 || sequences > scan.inputs.size() ||
        given->inputs.size() != scan.inputs.size() || given->outputs.size() != scan.outputs.size() ||
        scan.outputs.size() < states)
        throw InputError("{}: its inputs and outputs do not fit those of its body", scan.label());
    const std::string& name = scan.shown_name();
    const auto add = [&](std::vector<Node>& nodes, Node node) {
        node.name = name;
        if (node.outputs.empty()) node.outputs = {names.fresh(name)};
        return nodes.emplace_back(std::move(node)).outputs[0];
    };

    const std::string iteration = names.fresh(name);
    Graph body{{{iteration}, {names.fresh(name)}}};
    body.inputs.insert(body.inputs.end(), given->inputs.begin(), given->inputs.begin() + states);
    body.outputs = given->outputs;
    body.outputs.insert(body.outputs.begin(), body.inputs[1].name);
    const std::string last = names.constant(Tensor::of_integers({DataType::i64}, {-1}));
    const Shape axes = list_of(scan, "scan_input_axes", sequences);
    const Shape backwards = list_of(scan, "scan_input_directions", sequences);
    for (size_t k = 0; k < sequences; ++k) {
        const std::string position =
            backwards[k] != 0 ? add(body.nodes, {"Sub", {last, iteration}}) : iteration;
        add(body.nodes, {"Gather",
                         {scan.inputs[states + k], position},
                         {given->inputs[states + k].name},
                         {{"axis", axes[k]}}});
    }
    body.nodes.insert(body.nodes.end(), given->nodes.begin(), given->nodes.end());

    std::vector<Node> nodes;
    const std::string length =
        add(nodes, {kScanLength, {scan.inputs.begin() + states, scan.inputs.end()}, {}, {{"axes", axes}}});
    Node loop{"Loop", {length, ""}, scan.outputs, {{"body", std::make_shared<const Graph>(std::move(body))}}};
    loop.inputs.insert(loop.inputs.end(), scan.inputs.begin(), scan.inputs.begin() + states);
    for (size_t k = states; k < loop.outputs.size(); ++k) loop.outputs[k] = names.fresh(name);
    add(nodes, loop);

    const Shape output_axes = list_of(scan, "scan_output_axes", scan.outputs.size() - states);
    const Shape reversed = list_of(scan, "scan_output_directions", output_axes.size());
    const std::string past_first = names.constant(Tensor::of_integers({DataType::i64}, {INT64_MIN}));
    for (size_t k = 0; k < output_axes.size(); ++k) {
        std::string stack = loop.outputs[states + k];
        if (reversed[k] != 0) stack = add(nodes, {"Slice", {stack, last, past_first, "", last}});
        add(nodes, {"Einsum",
                    {stack},
                    {scan.outputs[states + k]},
                    {{"equation", moving_first_axis(output_axes[k])}}});
    }
    return nodes;
}

}  // namespace graphlens::runtime
