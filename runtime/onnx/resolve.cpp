#include "runtime/onnx/resolve.hpp"

#include <algorithm>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "runtime/onnx/scan.hpp"

namespace graphlens::runtime {
namespace {

using Subgraph = std::shared_ptr<const Graph>;

Tensor value_of_constant(Node& node) {
    if (node.attributes.size() == 1 && node.outputs.size() == 1) {
        Attribute& value = node.attributes.begin()->second;
        if (auto* tensor = std::get_if<Tensor>(&value)) return std::move(*tensor);
        if (const auto* one = std::get_if<int64_t>(&value))
            return Tensor::of_integers({DataType::i64}, {*one});
        if (const auto* one = std::get_if<double>(&value)) return Tensor::of_reals({DataType::f32}, {*one});
        if (const auto* list = std::get_if<std::vector<int64_t>>(&value))
            return Tensor::of_integers({DataType::i64, {std::ssize(*list)}}, *list);
        if (const auto* list = std::get_if<std::vector<double>>(&value))
            return Tensor::of_reals({DataType::f32, {std::ssize(*list)}}, *list);
    }
    throw InputError("{} must hold one numeric value", node.label());
}

void drop_unused_nodes(Graph& graph) {
    std::set<std::string> used(graph.outputs.begin(), graph.outputs.end());
    std::vector<Node> kept;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (std::ranges::none_of(node->outputs, [&](const std::string& name) { return used.contains(name); }))
            continue;
        for (const std::string& name : needed_names(*node)) used.insert(name);
        kept.push_back(std::move(*node));
    }
    graph.nodes.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
}

class Resolver {
public:
    explicit Resolver(ResolvedModel& model) : model_(model) {}

    /// `results`, for a branch of an If, are the names that it must define.
    Graph resolve_graph(Graph graph, const std::vector<std::string>* results = nullptr) {
        if (scopes_.size() >= kMaxNesting)
            throw InputError("graphs nest deeper than the limit of {}", kMaxNesting);
        scopes_.emplace_back();
        for (Port& input : graph.inputs) input.name = define(input.name);
        for (auto& [name, tensor] : std::exchange(graph.initializers, {}))
            if (!scopes_.back().contains(name))
                model_.initializers.insert(define_constant(name, std::move(tensor)));
        for (Node& node : std::exchange(graph.nodes, {})) {
            if (node.type == "Constant") {
                Tensor value = value_of_constant(node);
                define_constant(node.outputs[0], std::move(value));
            } else if (node.type == "Scan") {
                std::ranges::move(expand_scan(resolve_node(std::move(node))),
                                  std::back_inserter(graph.nodes));
            } else {
                graph.nodes.push_back(resolve_node(std::move(node)));
            }
        }
        for (std::string& output : graph.outputs) output = look_up(output, "a graph's output");
        if (results != nullptr) define_results(graph, *results);
        drop_unused_nodes(graph);
        scopes_.pop_back();
        return graph;
    }

private:
    static void define_results(Graph& branch, const std::vector<std::string>& results) {
        if (results.size() != branch.outputs.size())
            throw InputError("an If has {} outputs, but its branch has {}", results.size(),
                             branch.outputs.size());
        for (size_t i = 0; i < results.size(); ++i)
            branch.nodes.push_back({"Identity", {branch.outputs[i]}, {results[i]}});
        branch.outputs = results;
    }

    Node resolve_node(Node node) {
        for (std::string& input : node.inputs)
            if (!input.empty()) input = look_up(input, node.label());
        // Its subgraphs must not see its outputs, so these come into scope last.
        const std::vector<std::string> spelled = node.outputs;
        for (std::string& output : node.outputs)
            if (!output.empty() || node.type == "If") output = unique(output);
        for (auto& [key, attribute] : node.attributes) {
            if (auto* subgraph = std::get_if<Subgraph>(&attribute); subgraph != nullptr && *subgraph) {
                *subgraph = std::make_shared<const Graph>(
                    resolve_graph(**subgraph, node.type == "If" ? &node.outputs : nullptr));
            }
        }
        for (size_t i = 0; i < spelled.size(); ++i) scopes_.back()[spelled[i]] = node.outputs[i];
        return node;
    }

    std::vector<Node> expand_scan(const Node& scan) {
        if (model_.opset < 9)
            throw InputError("{}: the batched Scan of opset 8 is not supported", scan.label());
        const auto constant = [&](Tensor value) {
            std::string name = unique(scan.shown_name());
            model_.constants[name] = make_constant(std::move(value));
            return name;
        };
        return scan_as_loop(scan, {[&](const std::string& hint) { return unique(hint); }, constant});
    }

    std::string unique(const std::string& name) {
        std::string candidate = name;
        while (!taken_.insert(candidate).second)
            candidate = fmt::format("{}#{}", name, taken_.size() + ++clashes_);
        return candidate;
    }

    std::string define(const std::string& name) { return scopes_.back()[name] = unique(name); }

    std::string define_constant(const std::string& name, Tensor value) {
        std::string defined = define(name);
        model_.constants[defined] = make_constant(std::move(value), defined);
        return defined;
    }

    std::string look_up(const std::string& name, const std::string& user) const {
        for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
            if (const auto found = scope->find(name); found != scope->end()) return found->second;
        throw InputError("{} reads '{}', which nothing before it defines", user, printable(name));
    }

    ResolvedModel& model_;
    std::vector<std::map<std::string, std::string>> scopes_;
    std::set<std::string> taken_{""};
    size_t clashes_ = 0;
};

}  // namespace

ResolvedModel resolve(ModelDefinition definition) {
    ResolvedModel model{.opset = definition.opset, .output_names = definition.graph.outputs};
    model.graph = Resolver(model).resolve_graph(std::move(definition.graph));
    return model;
}

std::vector<const Graph*> subgraphs_of(const Node& node) {
    std::vector<const Graph*> graphs;
    for (const auto& [key, attribute] : node.attributes)
        if (const auto* graph = std::get_if<Subgraph>(&attribute); graph != nullptr && *graph)
            graphs.push_back(graph->get());
    return graphs;
}

std::vector<std::string> captured_names(const Node& node) {
    std::set<std::string> captured;
    for (const Graph* graph : subgraphs_of(node)) {
        std::set<std::string> names(graph->outputs.begin(), graph->outputs.end());
        for (const Node& inner : graph->nodes)
            for (const std::string& name : needed_names(inner)) names.insert(name);
        for (const Node& inner : graph->nodes)
            for (const std::string& name : inner.outputs) names.erase(name);
        for (const Port& input : graph->inputs) names.erase(input.name);
        captured.merge(names);
    }
    return {captured.begin(), captured.end()};
}

std::vector<std::string> needed_names(const Node& node) {
    std::vector<std::string> names = captured_names(node);
    names.insert(names.end(), node.inputs.begin(), node.inputs.end());
    std::erase(names, "");
    return names;
}

}  // namespace graphlens::runtime
