#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/diff/matching.hpp"

namespace graphlens::core {

struct Change {
    enum class Kind : uint8_t {
        added,
        removed,
        kernel,
        dependencies,
        size,  ///< Of a grid, a block, shared memory or a copy.
        argument,
        address,
        /// Bytes of a struct whose layout is unknown. Between two runs, they may be only padding.
        opaque,
    };
    Kind kind = Kind::added;
    std::string words;  ///< What follows the node's name: "has a grid of 8×1×1, not 4×1×1".
};

std::string_view change_name(Change::Kind kind);

struct NodeDiff {
    Match<NodeId> nodes;
    std::vector<Change> changes;  ///< Empty if it is the same.
};

/// Every node of both graphs, in the order of match_nodes. Pass one trace twice to compare two of its graphs.
/// Between processes, an address has changed only if the same nodes no longer share its buffer, or if the
/// buffer's size or the offset into it differs.
std::vector<NodeDiff> diff_nodes(const Trace& before_trace, GraphId before, const Trace& after_trace,
                                 GraphId after);

}  // namespace graphlens::core
