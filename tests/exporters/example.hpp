#pragma once

#include <string>
#include <vector>

#include "exporters/subject.hpp"

/// Small traces built by hand, for the tests of every format.
namespace graphlens::exporters {

struct Example {
    core::Trace trace;
    std::vector<core::Finding> findings;

    Subject subject() const { return {trace, {findings}}; }
};

/// Text that means something in a terminal, JSON, DOT or XML.
inline const std::string kAwkwardText = "a\"<b>&lt;\\N\n\x1b\xff\\";

/// A graph of three timed nodes, an eager segment, and a freed-address finding. The first node's operator,
/// the segment's reason and the finding's fix start with `name`.
Example serving_example(const std::string& name = "conv1");

/// One graph in which node i took i + 1 ns, with an edge from each node to the ones that many places on.
Example large_example(uint32_t nodes, const std::vector<uint32_t>& steps = {1});

/// Adds a graph in a segment of its own, as large_example does.
core::GraphId add_timed_graph(core::Trace& trace, uint32_t nodes, const std::vector<uint32_t>& steps = {1});

/// One of the driver's dumps in sample_models/dot.
Example dump_example(const std::string& name);

}  // namespace graphlens::exporters
