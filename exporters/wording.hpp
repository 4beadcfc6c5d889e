#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/checks/finding.hpp"

/// How every format words the parts of a trace. The results may hold any of the user's bytes.
namespace graphlens::exporters {

/// "error[freed-address]".
std::string finding_title(const core::Finding& finding);

/// "2027-01-02T18:04:11.123Z".
std::string wall_clock(const core::Trace& trace, core::Time time);

/// The NVTX ranges around something, outermost first: "step > attention".
std::string scope_path(const core::Trace& trace, core::ScopeId scope);

/// "3" for a node of a graph, "3.0" for one of that node's body, and "3[1].0" where it has several bodies.
std::string node_path(const core::Trace& trace, core::NodeId node);

/// "<<<(8,12), 384>>>", or nothing if the launch sizes are not known.
std::string launch_sizes(const core::Operation& operation);

/// A slot's name in the source, else "argument 2".
std::string argument_label(const core::Trace& trace, const core::Operation& operation,
                           const core::Parameter& slot);

/// "graph" or "eager".
std::string_view segment_kind_name(core::Segment::Kind kind);

/// "graph 2: 15 nodes, 12 edges, 50 launches".
std::string graph_summary(const core::Trace& trace, core::GraphId graph);

/// "12.5%".
std::string percent(double share);

/// The segment around a call, in a program that names its segments, else the call's place.
std::string segment_or_place(const core::Trace& trace, const core::Call& call);

/// The first of these that tells it from the others: "rank 3", "node7.glens", "node7.glens: python 4711".
std::string process_name(const core::Trace& trace, core::ProcessId process);

/// "WHILE at node 3", "IF at node 2.0, body 1".
std::string body_name(const core::Trace& trace, core::GraphId body);

/// "device", "torch-block".
std::string_view memory_kind_name(core::MemoryKind kind);

}  // namespace graphlens::exporters
