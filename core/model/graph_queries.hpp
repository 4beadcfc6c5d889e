#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// A kernel named by `symbol`, with its readable names and the types of its parameters filled in.
Kernel make_kernel(std::string symbol, std::vector<Parameter> parameters = {});

/// A kernel's fields, else its parameters, else all of its arguments as one struct.
class Slots {
public:
    Slots(const Trace& trace, const Operation& operation);
    const Parameter* begin() const { return known_ != nullptr ? known_->data() : &whole_; }
    const Parameter* end() const { return begin() + (known_ != nullptr ? known_->size() : 1); }

private:
    const std::vector<Parameter>* known_ = nullptr;
    Parameter whole_;
};

inline Slots slots_of(const Trace& trace, const Operation& operation) { return {trace, operation}; }

/// Up to 8 bytes of a kernel's arguments. Bytes past their end are 0.
uint64_t argument_at(const Operation& operation, size_t offset, size_t bytes);

/// The signed integer in the low `bytes` of `bits`.
int64_t sign_extended(uint64_t bits, uint32_t bytes);

/// A slot's bits as its type reads them: "-3", "0.5", "0x7f29dbfa3c00" or, for a large struct, "24 bytes".
std::string value_text(uint64_t bits, const Parameter& slot);

/// Appends a node to a graph.
NodeId add_node(Trace& trace, GraphId graph, Node node);

/// A graph's nodes, each followed by those of its bodies.
std::vector<NodeId> all_nodes(const Trace& trace, GraphId graph);

/// A graph's edges and those of its bodies.
size_t count_edges(const Trace& trace, GraphId graph);

/// The graphs that are not bodies of a node.
std::vector<GraphId> outermost_graphs(const Trace& trace);

/// The positions of a graph's nodes, each after those that it depends on. A damaged graph's cycles come last.
std::vector<uint32_t> dependency_order(const Trace& trace, GraphId graph);

bool has_cycle(const Trace& trace, GraphId graph);

/// The graph itself or, for a body, the outermost graph around it.
GraphId top_graph(const Trace& trace, GraphId graph);

std::string_view kind_name(NodeKind kind);

/// A few words on what it does: a kernel's short name, "copy HtoD 4 KiB", "conditional WHILE".
std::string describe(const Trace& trace, const Operation& operation);

/// The innermost range of that category around `scope`, itself included.
ScopeId enclosing(const Trace& trace, ScopeId scope, annotations::Category category);

/// The runtime names an operator's cuDNN engine in a range inside the operator's own.
bool names_engine(const Trace& trace, ScopeId scope);

/// What the program calls this work: its operator, else its nn.Module, else its innermost NVTX range.
std::string operator_name(const Trace& trace, const Call& call);

}  // namespace graphlens::core
