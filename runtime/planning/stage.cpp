#include "runtime/planning/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/support/text.hpp"
#include "runtime/engines/engine_tag.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/planning/fusion.hpp"
#include "runtime/planning/lowering.hpp"
#include "runtime/planning/ports.hpp"

namespace graphlens::runtime {
namespace {

void for_each_node(const Graph& graph, size_t depth, const std::function<void(const Node&)>& action) {
    require(depth < kMaxNesting, "graphs nest deeper than the limit of {}", kMaxNesting);
    for (const Node& node : graph.nodes) {
        action(node);
        for (const Graph* body : subgraphs_of(node)) for_each_node(*body, depth + 1, action);
    }
}

Frontier start_of(const Graph& graph, const std::vector<TensorType>& types, Values& inputs) {
    Frontier frontier{&graph};
    for (const Node& node : graph.nodes) frontier.pending.push_back(&node);
    for (size_t i = 0; i < types.size(); ++i)
        inputs.push_back(frontier.values[graph.inputs.at(i).name] = make_value(types[i]));
    return frontier;
}

/// Applies `change` to each value that a frontier holds.
void replace_values(Frontier& frontier, const std::function<Value(const Value&)>& change) {
    for (auto& [name, value] : frontier.values) value = change(value);
    for (auto& [node, memo] : frontier.memos)
        if (memo) std::ranges::transform(*memo, memo->begin(), change);
}

void forget_what_is_done(Frontier& frontier) {
    std::set<std::string> needed(frontier.graph->outputs.begin(), frontier.graph->outputs.end());
    for (const Node* node : frontier.pending)
        for (const std::string& name : needed_names(*node)) needed.insert(name);
    std::erase_if(frontier.values, [&](const auto& entry) { return !needed.contains(entry.first); });
    const std::set<const Node*> pending(frontier.pending.begin(), frontier.pending.end());
    std::erase_if(frontier.memos, [&](const auto& memo) { return !pending.contains(memo.first); });
}

void export_live_values(Stage& stage, Builder& builder) {
    forget_what_is_done(stage.next);
    std::set<Value> listed;
    const auto exported = [&](const Value& value) {
        if (!value || value->is_constant()) return value;
        Value plain = builder.plain(value);
        if (listed.insert(plain).second) stage.exports.push_back(plain);
        return plain;
    };
    replace_values(stage.next, exported);
    for (HostTask& task : stage.tasks) std::ranges::transform(task.operands, task.operands.begin(), exported);
}

void export_outputs(Stage& stage, Builder& builder, const Lowering& lowering) {
    Transfer outward{.inward = false};
    for (const std::string& name : stage.next.graph->outputs) {
        const Value value = lowering.value_named(name);
        // A body's results are its next arguments, so they must not share memory with its inputs.
        stage.exports.push_back(stage.delivers_outputs() ? builder.plain(value) : builder.variable(value));
        if (value->size() == 0) continue;
        outward.slots.push_back(stage.exports.size() - 1);
        outward.values.push_back(stage.exports.back());
    }
    if (stage.delivers_outputs() && !outward.values.empty()) builder.emit(std::move(outward));
    stage.next.values.clear();
    stage.next.memos.clear();
}

/// Inputs that no step reads are not copied: a later stage takes them from where they are.
void copy_inputs_in(Stage& stage) {
    std::set<Value> used;
    for (const Step& step : stage.steps)
        for (const Value& value : step.reads()) used.insert(owner_of(value));
    for (const Value& value : stage.exports)
        if (value->alias_of) used.insert(owner_of(value));
    Transfer inward;
    for (size_t slot = 0; slot < stage.inputs.size(); ++slot) {
        if (!used.contains(stage.inputs[slot]) || stage.inputs[slot]->size() == 0) continue;
        inward.slots.push_back(slot);
        inward.values.push_back(stage.inputs[slot]);
    }
    if (!inward.values.empty()) stage.steps.insert(stage.steps.begin(), {std::move(inward)});
}

void name_segments(Stage& stage) {
    const auto next_name = [&] {
        return fmt::format("{}segment {}", stage.next.segment_prefix, ++stage.next.segments_before);
    };
    for (Segment& segment : stage.segments) segment.name = next_name();
    if (stage.is_last()) return;
    stage.host_segment = {.name = next_name(), .is_graph = false};
    for (const HostTask& task : stage.tasks)
        stage.host_segment.reason += (stage.host_segment.reason.empty() ? "" : "; ") + task.reason;
}

}  // namespace

void check_model(const ModelDefinition& definition, const Options& options) {
    std::set<std::string> unsupported;
    std::set<std::string> names{"*"};
    for_each_node(definition.graph, 0, [&](const Node& node) {
        names.insert(node.shown_name());
        if (!is_resolved_away(node.type) && !builtin_operators().contains(node.type) &&
            !options.gpu_operators.contains(node.type) && !options.host_operators.contains(node.type))
            unsupported.insert(printable(node.type));
    });
    require(unsupported.empty(), "the model uses {} that the runtime lacks: {}",
            count_of(unsupported.size(), "operator"), fmt::join(unsupported, ", "));
    require(definition.opset >= 1 && definition.opset <= kNewestOpset,
            "the model has opset {}, and the newest supported is {}", definition.opset, kNewestOpset);
    for (const auto& [name, tag] : options.engines.pinned) {
        require(names.contains(name), "an engine is pinned for '{}', but the model has no such node",
                printable(name));
        EngineTag::parse(tag);
    }
}

Planner::Planner(ModelDefinition definition, Options options) : options_(std::move(options)) {
    check_model(definition, options_);
    model_ = resolve(std::move(definition));
}

Stage Planner::first_stage(const std::vector<TensorType>& inputs) const {
    check_inputs(model_.graph.inputs, inputs);
    Values values;
    Frontier frontier = start_of(model_.graph, inputs, values);
    return plan(std::move(frontier), std::move(values));
}

Stage Planner::first_stage(const HostTask& task, const std::vector<TensorType>& body_inputs) const {
    Values inputs;
    Frontier frontier = start_of(*subgraphs_of(*task.node).at(0), body_inputs, inputs);
    frontier.segment_prefix = task.node->label() + " body, ";
    size_t operand = task.node->inputs.size();
    for (const std::string& name : captured_names(*task.node)) {
        Value value = task.operands.at(operand++);
        if (!value->is_constant()) inputs.push_back(value = make_value(value->tensor_type()));
        frontier.values[name] = value;
    }
    return plan(std::move(frontier), std::move(inputs));
}

Stage Planner::next_stage(const Stage& previous, const std::vector<TaskResult>& results) const {
    Frontier frontier = previous.next;
    Values inputs;
    std::map<Value, Value> successors;
    for (const Value& value : previous.exports)
        inputs.push_back(successors[value] = make_value(value->tensor_type()));
    for (size_t i = 0; i < results.size(); ++i) {
        const HostTask& task = previous.tasks[i];
        for (size_t k = 0; k < results[i].values.size(); ++k)
            successors[task.operands[k]] = make_constant(results[i].values[k]);
        if (task.kind == HostTask::Kind::read) continue;
        Values& outputs = frontier.memos[task.node].emplace();
        for (const TensorType& type : results[i].types)
            inputs.push_back(outputs.emplace_back(make_value(type)));
    }
    replace_values(
        frontier, [&](const Value& value) { return successors.contains(value) ? successors[value] : value; });
    return plan(std::move(frontier), std::move(inputs));
}

Stage Planner::plan(Frontier frontier, Values inputs) const {
    Stage stage{.inputs = std::move(inputs), .next = std::move(frontier)};
    Builder builder(options_.precision, tiles_small_products());
    Lowering lowering(*this, builder, stage.next, stage.host_constants);
    stage.tasks = lowering.advance();
    if (stage.is_last()) {
        export_outputs(stage, builder, lowering);
    } else {
        export_live_values(stage, builder);
    }
    stage.steps = builder.finish();
    optimize(stage.steps, stage.exports, *this);
    group_by_capturability(stage.steps);
    copy_inputs_in(stage);
    stage.segments = cut_into_segments(stage.steps, options_);
    name_segments(stage);
    stage.arena = plan_arena(stage.steps, stage.exports, !options_.verify);
    return stage;
}

}  // namespace graphlens::runtime
