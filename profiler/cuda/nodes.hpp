#pragma once

#include <cuda.h>

#include <span>
#include <unordered_map>
#include <vector>

#include "profiler/cuda/api_call.hpp"
#include "profiler/cuda/host_memory.hpp"

namespace graphlens::profiler {

std::vector<CUgraphNode> nodes_of(CUgraph graph);
std::vector<uint64_t> dependencies_of(CUgraphNode node);

/// Null unless it has just one, as most nodes do.
CUgraphNode sole_dependency_of(CUgraphNode node);

/// Of a node that has been recorded.
std::vector<CUgraph> bodies_of(CUgraphNode node);

// For a front end to call while the driver runs. They take no lock that is held across a driver call.
void on_node_created(CUgraphNode node, CUgraph graph);
void on_node_cloned(CUgraphNode node, CUgraphNode original);
void on_node_destroyed(CUgraphNode node);

/// Records the nodes that the call has added to a capture. `operations` spares asking the driver about them.
void record_captured_nodes(ApiCall& call, std::span<const Operation> operations = {});

/// Likewise for a call's only node, whose stream and operation are in `record` already.
void record_captured_kernel(ApiCall& call, Prebuilt<format::NodeDescribed>& record, CUgraphNode dependency);

void record_clones(ApiCall& call);

using HostCopies = std::unordered_map<CUgraphNode, HostCopy>;

/// Records a graph's nodes, edges and bodies as they stand. Returns its copies to and from the host.
HostCopies record_graph(ApiCall& call, CUgraph graph);

}  // namespace graphlens::profiler
