#include "core/model/graph_queries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/support/symbols.hpp"
#include "core/support/text.hpp"
#include "core/support/topological_order.hpp"

namespace graphlens::core {
namespace {

/// The types in a demangled function's parameter list.
std::vector<std::string_view> parameter_types(std::string_view name) {
    std::vector<std::string_view> types;
    if (!name.ends_with(')')) return types;
    int depth = 0;
    size_t end = name.size() - 1;
    for (size_t at = end; at-- > 0;) {
        const char next = name[at];
        if (depth == 0 && (next == ',' || next == '(')) {
            const size_t start = at + (next == ',' ? 2 : 1);
            if (start < end) types.push_back(name.substr(start, end - start));
            end = at;
            if (next == '(') break;
        } else if (next == ')' || next == '>' || next == '}') {
            ++depth;
        } else if (next == '(' || next == '<' || next == '{') {
            --depth;
        }
    }
    std::reverse(types.begin(), types.end());
    return types;
}

ParameterType classify(std::string_view type) {
    constexpr std::array<std::string_view, 12> kIntegers = {
        "bool", "char", "signed char",  "unsigned char", "short",     "unsigned short",
        "int",  "long", "unsigned int", "unsigned long", "long long", "unsigned long long"};
    if (type == "float" || type == "double") return ParameterType::floating;
    if (type.ends_with(" const*") || type.ends_with(" const&")) return ParameterType::const_pointer;
    if (type.ends_with('*') || type.ends_with('&')) return ParameterType::pointer;
    const bool integer = std::find(kIntegers.begin(), kIntegers.end(), type) != kIntegers.end();
    return integer ? ParameterType::integer : ParameterType::aggregate;
}

/// Without the nodes in or after a cycle.
std::vector<uint32_t> ordered_part(const Trace& trace, const Graph& graph) {
    Successors successors(graph.nodes.size());
    for (const Edge& edge : graph.edges)
        successors[trace.nodes[edge.from].index].push_back(trace.nodes[edge.to].index);
    return topological_order(successors);
}

}  // namespace

Kernel make_kernel(std::string symbol, std::vector<Parameter> parameters) {
    Kernel kernel{.symbol = std::move(symbol), .parameters = std::move(parameters)};
    kernel.name = demangle(kernel.symbol);
    kernel.short_name = short_kernel_name(kernel.name);
    const auto types = parameter_types(kernel.name);
    if (types.size() == kernel.parameters.size()) {
        for (size_t i = 0; i < types.size(); ++i) {
            Parameter& parameter = kernel.parameters[i];
            parameter.type = classify(types[i]);
            parameter.is_unsigned =
                parameter.type == ParameterType::integer && types[i].starts_with("unsigned");
        }
    }
    return kernel;
}

Slots::Slots(const Trace& trace, const Operation& operation)
    : whole_{0, static_cast<uint32_t>(operation.arguments.size()), ParameterType::aggregate} {
    if (!operation.kernel) return;
    const Kernel& kernel = trace.kernels[operation.kernel];
    if (!kernel.parameters.empty()) known_ = kernel.fields.empty() ? &kernel.parameters : &kernel.fields;
}

uint64_t argument_at(const Operation& operation, size_t offset, size_t bytes) {
    uint64_t value = 0;
    if (offset < operation.arguments.size()) {
        operation.arguments.copy(reinterpret_cast<char*>(&value), std::min(bytes, sizeof(value)), offset);
    }
    return value;
}

int64_t sign_extended(uint64_t bits, uint32_t bytes) {
    const unsigned unused = 64 - (8 * std::clamp<uint32_t>(bytes, 1, 8));
    return static_cast<int64_t>(bits << unused) >> unused;
}

std::string value_text(uint64_t bits, const Parameter& slot) {
    if (slot.size == 0 || slot.size > sizeof(bits)) return count_of(slot.size, "byte");
    if (slot.type == ParameterType::floating && slot.size == sizeof(float))
        return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
    if (slot.type == ParameterType::floating && slot.size == sizeof(double))
        return fmt::format("{}", std::bit_cast<double>(bits));
    if (slot.type != ParameterType::integer) return fmt::format("{:#x}", bits);
    return slot.is_unsigned ? std::to_string(bits) : std::to_string(sign_extended(bits, slot.size));
}

NodeId add_node(Trace& trace, GraphId graph, Node node) {
    node.graph = graph;
    node.index = static_cast<uint32_t>(trace.graphs[graph].nodes.size());
    const NodeId id = trace.nodes.add(std::move(node));
    trace.graphs[graph].nodes.push_back(id);
    return id;
}

std::vector<NodeId> all_nodes(const Trace& trace, GraphId graph) {
    std::vector<NodeId> nodes;
    std::vector<NodeId> pending(trace.graphs[graph].nodes.rbegin(), trace.graphs[graph].nodes.rend());
    while (!pending.empty()) {
        nodes.push_back(pending.back());
        pending.pop_back();
        const auto& bodies = trace.nodes[nodes.back()].bodies;
        for (auto body = bodies.rbegin(); body != bodies.rend(); ++body) {
            const auto& inner = trace.graphs[*body].nodes;
            pending.insert(pending.end(), inner.rbegin(), inner.rend());
        }
    }
    return nodes;
}

size_t count_edges(const Trace& trace, GraphId graph) {
    size_t edges = trace.graphs[graph].edges.size();
    for (const NodeId node : all_nodes(trace, graph)) {
        for (const GraphId body : trace.nodes[node].bodies) edges += trace.graphs[body].edges.size();
    }
    return edges;
}

std::vector<GraphId> outermost_graphs(const Trace& trace) {
    std::vector<GraphId> graphs;
    for (const GraphId graph : trace.graphs.ids()) {
        if (!trace.graphs[graph].owner) graphs.push_back(graph);
    }
    return graphs;
}

std::vector<uint32_t> dependency_order(const Trace& trace, GraphId graph) {
    std::vector<uint32_t> order = ordered_part(trace, trace.graphs[graph]);
    std::vector<bool> placed(trace.graphs[graph].nodes.size());
    for (const uint32_t node : order) placed[node] = true;
    for (uint32_t node = 0; node < placed.size(); ++node) {
        if (!placed[node]) order.push_back(node);
    }
    return order;
}

bool has_cycle(const Trace& trace, GraphId graph) {
    return ordered_part(trace, trace.graphs[graph]).size() < trace.graphs[graph].nodes.size();
}

GraphId top_graph(const Trace& trace, GraphId graph) {
    while (trace.graphs[graph].owner) graph = trace.nodes[trace.graphs[graph].owner].graph;
    return graph;
}

std::string_view kind_name(NodeKind kind) {
    constexpr std::array<std::string_view, 16> kNames = {
        "kernel",           "copy",           "set",        "host",
        "child graph",      "empty",          "event wait", "event record",
        "semaphore signal", "semaphore wait", "allocate",   "free",
        "batch memory",     "conditional",    "operator",   "unknown"};
    return kNames.at(static_cast<size_t>(kind));
}

std::string describe(const Trace& trace, const Operation& operation) {
    if (operation.kernel) return trace.kernels[operation.kernel].short_name;
    std::string text(kind_name(operation.kind));
    if (!operation.detail.empty()) text += " " + operation.detail;
    if (operation.bytes != 0) text += " " + format_bytes(operation.bytes);
    return text;
}

ScopeId enclosing(const Trace& trace, ScopeId scope, annotations::Category category) {
    while (scope && trace.scopes[scope].category != category) scope = trace.scopes[scope].parent;
    return scope;
}

bool names_engine(const Trace& trace, ScopeId scope) {
    const ScopeId parent = scope ? trace.scopes[scope].parent : ScopeId{};
    return parent && trace.scopes[parent].category == annotations::Category::op &&
           contains_any(trace.scopes[scope].name, {"cuDNN engine"});
}

std::string operator_name(const Trace& trace, const Call& call) {
    if (const ScopeId op = enclosing(trace, call.scope, annotations::Category::op))
        return trace.scopes[op].name;
    for (StackId stack = call.stack; stack; stack = trace.stacks[stack].caller) {
        const Frame& frame = trace.frames[trace.stacks[stack].frame];
        if (!frame.torch_module.empty()) return frame.torch_module;
        // The backward pass has no Python frames, but each step has a class.
        constexpr std::string_view kAutograd = "torch::autograd::generated::";
        const size_t end =
            frame.function.starts_with(kAutograd) ? frame.function.find("::apply") : std::string::npos;
        if (end != std::string::npos) return frame.function.substr(kAutograd.size(), end - kAutograd.size());
    }
    const ScopeId plain = enclosing(trace, call.scope, annotations::Category::none);
    return plain ? trace.scopes[plain].name : std::string();
}

}  // namespace graphlens::core
