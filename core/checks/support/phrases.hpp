#pragma once

#include <string>

#include "core/checks/finding.hpp"

/// Wording and evidence that several findings share.
namespace graphlens::core::checks {

/// "graph 2", for a graph or for any of its bodies.
std::string graph_name(const Trace& trace, GraphId graph);

/// "4 KiB at 0x7f29dbfa3c00".
std::string buffer_name(const Buffer& buffer);

/// "argument 1", "argument 0 (p.values)" or "argument 2, byte 16": where a kernel's arguments hold that byte.
std::string argument_name(const Trace& trace, const Operation& operation, uint32_t position);

/// "cudaMalloc" or, for a call with no name, "a call".
std::string call_name(const Trace& trace, const Call& call);

/// "failed with CUDA_ERROR_...", and the driver's own sentence.
std::string failure_words(const Failure& failure);

/// "thread 4711 (loader)".
std::string thread_name(const Trace& trace, ThreadId thread);

Evidence capture_began(const Capture& capture);

/// "captured here: node 0 (fill), argument 1". `use` may be null.
Evidence node_evidence(const Trace& trace, const Binding& binding, const Use* use);
Evidence node_evidence(const Trace& trace, NodeId node, const Use* use = nullptr);

/// "launched here, and 311 more times".
Evidence launch_evidence(const Trace& trace, LaunchId launch, size_t count);

enum class Dialect : uint8_t { cuda, pytorch, other_python };

/// The terms in which to word a fix for this call.
Dialect dialect_of(const Trace& trace, const Call& call);

}  // namespace graphlens::core::checks
