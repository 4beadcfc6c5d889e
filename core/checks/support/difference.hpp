#pragma once

#include <string>

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

struct Difference {
    std::string words;  ///< Empty if the graphs are the same.
    NodeId node;        ///< In either graph. None if no one node differs.
};

/// The first way in which two graphs differ, taking their nodes in order. Their shape counts before their
/// arguments.
Difference first_difference(const Trace& trace, GraphId from, GraphId to);

}  // namespace graphlens::core::checks
