#pragma once

#include "core/model/graph_queries.hpp"

namespace graphlens::core {

/// A small trace built by hand: one thread, and graphs that are chains of named kernels.
struct Program {
    Trace trace;
    ThreadId thread = trace.threads.add({.process = trace.processes.add({})});
    Order order = 0;

    Call call(Time start, ScopeId scope = {}) {
        return {.order = ++order, .start = start, .end = start, .thread = thread, .scope = scope};
    }

    OperationId kernel(const std::string& name) {
        return trace.operations.add(
            {.kind = NodeKind::kernel, .kernel = trace.kernels.add(make_kernel(name))});
    }

    /// Each letter is a kernel and an operator. The graph has a segment of the same number.
    GraphId graph(std::string_view kernels, bool chained = true) {
        const GraphId id = trace.graphs.add({.number = static_cast<uint32_t>(trace.graphs.size() + 1)});
        trace.segments.add({.graphs = {id}});
        for (const char letter : kernels) {
            const std::string name(1, letter);
            const NodeId node =
                add_node(trace, id,
                         {.operation = kernel(name),
                          .origin = {.scope = trace.scopes.add({{}, name, annotations::Category::op})}});
            if (chained && trace.nodes[node].index > 0)
                trace.graphs[id].edges.push_back({{node.index - 1}, node});
        }
        return id;
    }

    void edge(GraphId id, size_t from, size_t to, bool programmatic = false) {
        Graph& own = trace.graphs[id];
        own.edges.push_back({own.nodes[from], own.nodes[to], programmatic});
    }

    Operation& operation(GraphId id, size_t node) {
        return trace.operations[trace.nodes[trace.graphs[id].nodes[node]].operation];
    }

    /// With spans for its first nodes, it is a traced launch.
    void launch(GraphId id, Time called, GpuSpan gpu, const std::vector<GpuSpan>& nodes = {},
                ScopeId scope = {}) {
        const LaunchId launch = trace.launches.add({.call = call(called, scope),
                                                    .graph = id,
                                                    .segment = {id.index},
                                                    .gpu = gpu,
                                                    .nodes_timed = !nodes.empty()});
        for (size_t i = 0; i < nodes.size(); ++i)
            trace.timings.add(trace.graphs[id].nodes[i], launch, nodes[i]);
    }

    void work(OperationId what, Time called, GpuSpan gpu) {
        trace.work.add({.call = call(called), .operation = what, .gpu = gpu});
    }
};

}  // namespace graphlens::core
