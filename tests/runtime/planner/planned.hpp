#pragma once

#include "runtime/planning/outline.hpp"
#include "runtime/planning/ports.hpp"
#include "tests/runtime/support/models.hpp"

namespace graphlens::runtime {

struct Planned {
    explicit Planned(ModelDefinition definition, Options options = {})
        : planner(std::move(definition), std::move(options)), outline(planner, input_types()) {}

    std::vector<TensorType> input_types() const {
        std::vector<std::string> notes;
        return choose_input_types(planner.model().graph.inputs, {}, notes);
    }
    /// One letter for each segment: g for a graph, e for an eager one.
    std::string kinds() const {
        std::string letters;
        for (const Outline::Part& part : outline.parts()) letters += part.segment.is_graph ? 'g' : 'e';
        return letters;
    }
    std::vector<std::string> labels() const {
        std::vector<std::string> all;
        for (const Outline::Part& part : outline.parts())
            for_each_step(part.steps, [&](const Step& step) { all.push_back(step.label()); });
        return all;
    }
    /// The steps of the first segment that do this, with those in bodies.
    template <class Action>
    std::vector<Action> actions() const {
        std::vector<Action> all;
        for_each_step(outline.parts()[0].steps, [&](const Step& step) {
            if (const auto* action = std::get_if<Action>(&step.action)) all.push_back(*action);
        });
        return all;
    }

    Planner planner;
    Outline outline;
};

inline ModelDefinition chain_of(int steps) {
    std::vector<Node> nodes;
    nodes.reserve(steps);
    for (int i = 0; i < steps; ++i)
        nodes.push_back(
            {"Sin", {i == 0 ? "x" : std::to_string(i)}, {i + 1 == steps ? "y" : std::to_string(i + 1)}});
    return model_of({1 << 20}, nodes);
}

}  // namespace graphlens::runtime
