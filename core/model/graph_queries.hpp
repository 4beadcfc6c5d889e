#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// A kernel named by `symbol`, with its readable names and the types of its parameters filled in.
Kernel make_kernel(std::string symbol, std::vector<Parameter> parameters = {});

/// A kernel's fields, else its parameters, else all of its arguments as one struct.
std::vector<Parameter> slots_of(const Trace& trace, const Operation& operation);

/// Up to 8 bytes of a kernel's arguments. Bytes past their end are 0.
uint64_t argument_at(const Operation& operation, size_t offset, size_t bytes);

/// Appends a node to a graph.
NodeId add_node(Trace& trace, GraphId graph, Node node);

/// A graph's nodes, each followed by those of its bodies.
std::vector<NodeId> all_nodes(const Trace& trace, GraphId graph);

/// A graph's edges and those of its bodies.
size_t count_edges(const Trace& trace, GraphId graph);

/// The graph itself or, for a body, the outermost graph around it.
GraphId top_graph(const Trace& trace, GraphId graph);

std::string_view kind_name(NodeKind kind);

/// A few words on what it does: a kernel's short name, "copy HtoD 4 KiB", "conditional WHILE".
std::string describe(const Trace& trace, const Operation& operation);

/// The innermost range of that category around `scope`, itself included.
ScopeId enclosing(const Trace& trace, ScopeId scope, annotations::Category category);

/// What the program calls this work: its operator, else its nn.Module, else its innermost NVTX range.
std::string operator_name(const Trace& trace, const Call& call);

}  // namespace graphlens::core
