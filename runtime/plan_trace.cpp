#include "runtime/plan_trace.hpp"

#include "core/model/graph_queries.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/planning/outline.hpp"
#include "runtime/planning/ports.hpp"

namespace graphlens::runtime {
namespace {

core::ScopeId add_operator(core::Trace& trace, std::string label) {
    return trace.scopes.add({.name = std::move(label), .category = annotations::Category::op});
}

core::GraphId add_graph(core::Trace& trace, std::span<const Step> steps) {
    const core::GraphId graph = trace.graphs.add({});
    core::NodeId previous;
    for (const Step& step : steps) {
        const auto* conditional = std::get_if<Conditional>(&step.action);
        core::Operation operation{.kind = core::NodeKind::planned, .detail = std::string(kind_of(step))};
        if (conditional != nullptr)
            operation = {.kind = core::NodeKind::conditional,
                         .detail = conditional->repeats ? "WHILE" : "IF"};
        const core::NodeId node = core::add_node(trace, graph,
                                                 {.operation = trace.operations.add(operation),
                                                  .origin = {.scope = add_operator(trace, step.label())}});
        if (previous) trace.graphs[graph].edges.push_back({previous, node});
        previous = node;
        for (size_t i = 0; conditional != nullptr && i < conditional->bodies.size(); ++i) {
            const core::GraphId body = add_graph(trace, conditional->bodies[i]);
            trace.graphs[body].owner = node;
            trace.nodes[node].bodies.push_back(body);
        }
    }
    return graph;
}

}  // namespace

core::Trace plan_as_trace(const std::filesystem::path& model) {
    const Planner planner(import_model(model), {});
    std::vector<std::string> notes;
    const Outline outline(planner, choose_input_types(planner.model().graph.inputs, {}, notes));
    core::Trace trace{.origin = core::Trace::Origin::plan};
    uint32_t graphs = 0;
    for (const auto& [planned, steps, host_operators] : outline.parts()) {
        core::Segment segment{planned.is_graph ? core::Segment::Kind::graph : core::Segment::Kind::eager,
                              planned.name, planned.reason};
        if (planned.is_graph) {
            segment.graphs = {add_graph(trace, steps)};
            trace.graphs[segment.graphs[0]].number = ++graphs;
        } else {
            for (const Step& step : steps)
                segment.steps.push_back({step.label(), add_operator(trace, step.label())});
            for (const Node* node : host_operators)
                segment.steps.push_back({node->label(), add_operator(trace, node->label())});
        }
        trace.segments.add(std::move(segment));
    }
    return trace;
}

}  // namespace graphlens::runtime
