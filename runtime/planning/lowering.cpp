#include "runtime/planning/lowering.hpp"

#include <algorithm>

#include "runtime/operators/registry.hpp"

namespace graphlens::runtime {
namespace {

void lower_custom(Operator& op, const GpuOperator& implementation) {
    require(implementation.infer && implementation.submit, "it was registered without 'infer' or 'submit'");
    CustomCall call{&op.node, &implementation};
    std::vector<TensorType> types;
    for (const Value& input : op.inputs()) {
        call.inputs.push_back(op.build.plain(input));
        types.push_back(input->tensor_type());
    }
    for (const TensorType& type : implementation.infer(op.node, types))
        call.outputs.push_back(make_value(type));
    op.set_all(call.outputs);
    op.build.emit(std::move(call));
}

}  // namespace

Value Lowering::value_named(const std::string& name) const {
    if (const auto found = frontier_.values.find(name); found != frontier_.values.end()) return found->second;
    if (outer_ != nullptr) return outer_->value_named(name);
    const auto constant = planner_.model().constants.find(name);
    return constant == planner_.model().constants.end() ? Value() : constant->second;
}

const Node* Lowering::producer_of(const std::string& name) const {
    for (const Node& node : frontier_.graph->nodes)
        if (std::ranges::count(node.outputs, name) > 0) return &node;
    return nullptr;
}

std::vector<HostTask> Lowering::advance() {
    std::deque<const Node*> queue(frontier_.pending.begin(), frontier_.pending.end());
    frontier_.pending.clear();
    std::vector<HostTask> tasks;
    const Node* const outer_origin = builder_.attribute_to(nullptr);
    while (!queue.empty()) {
        const Node* node = queue.front();
        queue.pop_front();
        if (std::ranges::any_of(needed_names(*node),
                                [&](const std::string& name) { return !value_named(name); })) {
            frontier_.pending.push_back(node);
            continue;
        }
        try {
            lower(*node);
        } catch (NeedsHost& wait) {
            frontier_.pending.push_back(node);
            tasks.push_back(std::move(wait.task));
        } catch (const InputError& error) {
            builder_.attribute_to(outer_origin);
            throw InputError("{}: {}", node->label(), error.what());
        }
        if (const Graph* branch = std::exchange(spliced_, nullptr))
            for (size_t i = branch->nodes.size(); i-- > 0;) queue.push_front(&branch->nodes[i]);
    }
    builder_.attribute_to(outer_origin);
    return tasks;
}

void Lowering::lower(const Node& node) {
    builder_.attribute_to(&node);
    const Options& options = planner_.options();
    Operator op(node, planner_.model().opset, builder_, *this);
    if (const auto gpu = options.gpu_operators.find(node.type); gpu != options.gpu_operators.end()) {
        lower_custom(op, gpu->second);
    } else if (const auto host = options.host_operators.find(node.type);
               host != options.host_operators.end()) {
        op.set_all(op.from_host(host->second, "it was registered as a host operator"));
    } else {
        lower_builtin(op);
    }
    for (size_t i = 0; spliced_ == nullptr && i < node.outputs.size(); ++i) {
        if (!op.wants(i)) continue;
        require(op.outputs()[i] != nullptr, "output {} is not supported", i);
        frontier_.values[node.outputs[i]] = op.outputs()[i];
    }
}

void Lowering::lower_builtin(Operator& op) {
    const OperatorDefinition& definition = builtin_operators().at(op.node.type);
    Values deciding;
    for (const size_t position : definition.host_inputs) deciding.push_back(op.optional(position));
    op.need_on_host(deciding, "its output's shape depends on a value computed at run time");
    for (const Value& value : deciding)
        if (value && !value->name.empty()) host_constants_.emplace(value->name, op.node.label());
    definition.lower(op);
    op.refuse_unread_attributes();
}

Values Lowering::lower_body(const Graph& body, const Values& arguments) {
    require(arguments.size() == body.inputs.size(), "its body takes {} inputs, not {}", body.inputs.size(),
            arguments.size());
    Frontier inner{&body};
    for (size_t i = 0; i < arguments.size(); ++i) inner.values[body.inputs[i].name] = arguments[i];
    for (const Node& node : body.nodes) inner.pending.push_back(&node);
    Lowering lowering(planner_, builder_, inner, host_constants_, this);
    std::vector<HostTask> tasks;
    for (Step& step : builder_.nested([&] { tasks = lowering.advance(); })) {
        if (std::string why = step.why_not_capturable(); !why.empty())
            tasks.push_back({.reason = std::move(why)});
        builder_.append(std::move(step));
    }
    if (!tasks.empty()) throw NeedsHost(tasks.front());
    Values results;
    for (const std::string& name : body.outputs) results.push_back(lowering.value_named(name));
    return results;
}

}  // namespace graphlens::runtime
