#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/graph.hpp"

namespace graphlens::core {

/// What the driver wrote in a node's label.
struct NodeLabel {
    Operation operation;  ///< Without its kernel, which `kernel_symbol` names.
    std::string kernel_symbol;
    std::vector<std::string> bodies;  ///< Names of graphs, such as "graph_578".
};

/// A kind of node that is not known keeps the driver's word for it. Throws InputError for a damaged label.
NodeLabel parse_node_label(std::string_view label, std::string_view shape);

}  // namespace graphlens::core
