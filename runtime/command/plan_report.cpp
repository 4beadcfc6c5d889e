#include "runtime/command/plan_report.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/support/text.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/planning/outline.hpp"
#include "runtime/planning/ports.hpp"

namespace graphlens::runtime {
namespace {

using Json = nlohmann::ordered_json;

std::string_view place_of(const WeightPlace& weight) {
    if (weight.why_on_device.empty()) return weight.why_on_host.empty() ? "folded" : "host";
    return weight.why_on_host.empty() ? "device" : "both";
}

std::string reason_for(const WeightPlace& weight) {
    if (weight.why_on_device.empty() && weight.why_on_host.empty())
        return "built into kernels or other weights, or unused";
    const bool both = !weight.why_on_device.empty() && !weight.why_on_host.empty();
    return weight.why_on_device + (both ? "; " : "") + weight.why_on_host;
}

std::vector<std::string> operator_names(const Outline::Part& part) {
    std::vector<std::string> names;
    std::set<const Node*> seen;
    const auto add = [&](const std::vector<const Node*>& nodes) {
        for (const Node* node : nodes)
            if (seen.insert(node).second) names.push_back(node->shown_name());
    };
    for_each_step(part.steps, [&](const Step& step) { add(step.origins); });
    add(part.host_operators);
    return names;
}

void write_json(const Outline& outline, const std::vector<std::string>& notes, std::ostream& out) {
    Json plan{{"segments", Json::array()},
              {"weights", Json::array()},
              {"arena_bytes", outline.arena_bytes()},
              {"notes", notes}};
    for (const Outline::Part& part : outline.parts()) {
        Json steps = Json::array();
        for_each_step(part.steps, [&](const Step& step) {
            steps.push_back({{"name", step.label()}, {"kind", kind_of(step)}});
        });
        plan["segments"].push_back({{"name", part.segment.name},
                                    {"kind", part.segment.is_graph ? "graph" : "eager"},
                                    {"reason", part.segment.reason},
                                    {"operators", operator_names(part)},
                                    {"steps", std::move(steps)}});
    }
    for (const WeightPlace& weight : outline.weights()) {
        plan["weights"].push_back({{"name", weight.name},
                                   {"bytes", weight.bytes},
                                   {"place", place_of(weight)},
                                   {"reason", reason_for(weight)}});
    }
    out << plan.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

constexpr size_t kMostLabelCharacters = 140;

void write_steps(std::span<const Step> steps, size_t indent, std::ostream& out) {
    for (const Step& step : steps) {
        out << fmt::format("{:{}}{:<18} {}\n", "", indent, kind_of(step),
                           abbreviate(step.label(), kMostLabelCharacters));
        const auto* conditional = std::get_if<Conditional>(&step.action);
        for (size_t body = 0; conditional != nullptr && body < conditional->bodies.size(); ++body) {
            if (body > 0) out << fmt::format("{:{}}else\n", "", indent);
            write_steps(conditional->bodies[body], indent + 2, out);
        }
    }
}

void write_text(const Outline& outline, const std::vector<std::string>& notes, std::ostream& out) {
    const auto graphs = std::ranges::count_if(
        outline.parts(), [](const Outline::Part& part) { return part.segment.is_graph; });
    out << fmt::format("{} and {}, with {} for activations\n", count_of(graphs, "graph"),
                       count_of(outline.parts().size() - graphs, "eager segment"),
                       format_bytes(outline.arena_bytes()));
    for (const std::string& note : notes) out << "note: " << note << '\n';
    for (const auto& [segment, steps, host_operators] : outline.parts()) {
        out << fmt::format("\n{}: {}\n", segment.name,
                           segment.is_graph ? "graph" : "eager, because " + segment.reason);
        write_steps(steps, 2, out);
        for (const Node* node : host_operators) out << fmt::format("  {:<18} {}\n", "host", node->label());
    }
    const std::vector<WeightPlace> weights = outline.weights();
    if (!weights.empty()) out << "\nweights, each placed once\n";
    for (const WeightPlace& weight : weights) {
        out << fmt::format("  {:<6} {:>9}  {}: {}\n", place_of(weight), format_bytes(weight.bytes),
                           printable(weight.name), abbreviate(reason_for(weight), kMostLabelCharacters));
    }
}

}  // namespace

void write_plan(const Request& request, PlanFormat format, std::ostream& out) {
    const Planner planner(import_model(request.model), request.options);
    std::vector<std::string> notes;
    const Outline outline(planner, choose_input_types(planner.model().graph.inputs, request.shapes, notes));
    if (outline.depends_on_data())
        notes.emplace_back(
            "later segments are shown for values of 1 read back; a run plans them for the real ones");
    (format == PlanFormat::json ? write_json : write_text)(outline, notes, out);
}

}  // namespace graphlens::runtime
