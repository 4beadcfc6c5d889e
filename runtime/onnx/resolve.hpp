#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/ir/value.hpp"
#include "runtime/onnx/graph.hpp"

namespace graphlens::runtime {

/// A model in which every name is defined once, across all nested graphs, and no node is unused.
/// The branches of an If are the exception: both end by defining the If's own outputs.
struct ResolvedModel {
    Graph graph;
    int64_t opset = 0;
    std::vector<std::string> output_names;   ///< As the model spells them.
    std::map<std::string, Value> constants;  ///< The initializers and Constant nodes of every graph.
    std::set<std::string> initializers;
};

/// Throws InputError for a name that is used before it is defined.
ResolvedModel resolve(ModelDefinition definition);

inline bool is_resolved_away(std::string_view type) { return type == "Constant" || type == "Scan"; }

std::vector<const Graph*> subgraphs_of(const Node& node);

/// What a node's subgraphs read from the graphs around them.
std::vector<std::string> captured_names(const Node& node);

/// A node's inputs and what it captures.
std::vector<std::string> needed_names(const Node& node);

}  // namespace graphlens::runtime
