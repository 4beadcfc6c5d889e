#pragma once

#include <string>
#include <vector>

#include "core/model/code.hpp"
#include "core/model/graph.hpp"

namespace graphlens::core {

/// Everything known about a source. A DOT dump and a plan fill only the graphs, their contents and segments.
struct Trace {
    enum class Origin : uint8_t { recording, dot_dump, plan };
    Origin origin = Origin::recording;

    Table<std::string> names;
    Table<Thread> threads;
    Table<Frame> frames;
    Table<Stack> stacks;
    Table<Scope> scopes;

    Table<Kernel> kernels;
    Table<Operation> operations;
    Table<Node> nodes;
    Table<Graph> graphs;
    Table<Segment> segments;
};

}  // namespace graphlens::core
