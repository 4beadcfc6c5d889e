#pragma once

#include <vector>

#include "core/model/trace.hpp"

/// Finds what corresponds in two traces, or in one, although ids and addresses differ.
namespace graphlens::core {

/// One side is none for something that was added or removed.
template <class RowId>
struct Match {
    RowId before;
    RowId after;

    bool both() const { return before && after; }
};

/// Every node of both graphs and their bodies, once. They are in the order of `after`, with each removed node
/// near where it was.
std::vector<Match<NodeId>> match_nodes(const Trace& before_trace, GraphId before, const Trace& after_trace,
                                       GraphId after);

/// Every outermost graph of both traces, once.
std::vector<Match<GraphId>> match_graphs(const Trace& before, const Trace& after);

}  // namespace graphlens::core
