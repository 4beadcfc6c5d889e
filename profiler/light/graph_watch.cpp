#include "profiler/light/graph_watch.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "profiler/cuda/captures.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/nodes.hpp"
#include "profiler/cuda/streams.hpp"
#include "profiler/recorder/handle_map.hpp"

namespace graphlens::profiler {
namespace {

struct GrowingGraph {
    uint64_t origin = 0;
    HandleSet<CUgraphNode> nodes;
};

/// The graphs under capture. The mutex is held while the driver is asked about their nodes.
struct Growing {
    std::mutex mutex;
    std::unordered_map<CUgraph, GrowingGraph> graphs;
};

Growing& growing() {
    static auto& state = *new Growing;
    return state;
}

template <class Handle>
Handle as(uint64_t word) {
    return reinterpret_cast<Handle>(word);
}

/// Each thread's default stream has the same handle.
uint64_t key_of(CUstream stream) {
    return stream == CU_STREAM_PER_THREAD ? mix(0, uint64_t{ApiCall::current()->thread().id()})
                                          : word_of(stream);
}

struct Frontier {
    CUgraph graph = nullptr;  ///< Null unless the stream captures.
    std::vector<CUgraphNode> nodes;
};

Frontier frontier_of(CUstream stream) {
    CUstreamCaptureStatus status{};
    CUgraph graph = nullptr;
    const CUgraphNode* nodes = nullptr;
    const CUgraphEdgeData* edges = nullptr;
    size_t count = 0;
    const bool captures = driver.cuStreamGetCaptureInfo(stream, &status, nullptr, &graph, &nodes, &edges,
                                                        &count) == CUDA_SUCCESS &&
                          status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return captures ? Frontier{graph, {nodes, nodes + count}} : Frontier{};
}

void begin_capture(CUstream stream) {
    CUgraph graph = frontier_of(stream).graph;
    if (graph == nullptr) return;
    const std::vector<CUgraphNode> nodes = nodes_of(graph);
    const std::scoped_lock lock(growing().mutex);
    growing().graphs[graph] = {key_of(stream), {nodes.begin(), nodes.end()}};
}

void end_capture(CUstream stream, CUresult result) {
    if (result != CUDA_SUCCESS && frontier_of(stream).graph != nullptr) return;
    const std::scoped_lock lock(growing().mutex);
    std::erase_if(growing().graphs, [&](const auto& entry) {
        if (entry.second.origin != key_of(stream)) return false;
        // The driver has destroyed the graph.
        if (result != CUDA_SUCCESS) std::ranges::for_each(entry.second.nodes, on_node_destroyed);
        return true;
    });
}

/// Besides the call's own nodes, this finds those of calls that went through no wrapper.
void find_new_nodes(CUstream stream) {
    Frontier frontier = frontier_of(stream);
    if (frontier.graph == nullptr) return;
    const std::scoped_lock lock(growing().mutex);
    const auto graph = growing().graphs.find(frontier.graph);
    if (graph == growing().graphs.end()) return;
    std::vector<CUgraphNode> found;
    while (!frontier.nodes.empty()) {
        CUgraphNode node = frontier.nodes.back();
        frontier.nodes.pop_back();
        if (!graph->second.nodes.insert(node).second) continue;
        found.push_back(node);
        for (const uint64_t earlier : dependencies_of(node))
            frontier.nodes.push_back(as<CUgraphNode>(earlier));
    }
    std::for_each(found.rbegin(), found.rend(),
                  [&](CUgraphNode node) { on_node_created(node, frontier.graph); });
}

CUgraph child_of(CUgraphNode node) {
    CUgraphNodeType kind{};
    CUgraph child = nullptr;
    if (driver.cuGraphNodeGetType(node, &kind) == CUDA_SUCCESS && kind == CU_GRAPH_NODE_TYPE_GRAPH)
        driver.cuGraphChildGraphNodeGetGraph(node, &child);
    return child;
}

/// A clone lists its nodes in the order of the original's.
void pair_clones(CUgraph clone, CUgraph original) {
    for (std::vector pending = {std::pair{clone, original}}; !pending.empty();) {
        const auto [copy, source] = pending.back();
        pending.pop_back();
        if (copy == nullptr || source == nullptr || copy == source) continue;
        const std::vector<CUgraphNode> copies = nodes_of(copy);
        const std::vector<CUgraphNode> sources = nodes_of(source);
        for (size_t i = 0; i < copies.size() && copies.size() == sources.size(); ++i) {
            on_node_cloned(copies[i], sources[i]);
            pending.emplace_back(child_of(copies[i]), child_of(sources[i]));
        }
    }
}

void add_node(GraphChange change, const WrappedCall::Words& words, const ApiEvent& event) {
    CUgraphNode node = *as<CUgraphNode*>(words[0]);
    if (change == GraphChange::add_child) pair_clones(child_of(node), as<CUgraph>(words[4]));
    if (CUgraph child = change == GraphChange::add_any_node ? child_of(node) : nullptr) {
        // The second version also takes the data of its edges.
        const size_t last = event.function.symbol.ends_with("_v2") ? 5 : 4;
        pair_clones(child, as<CUgraphNodeParams*>(words.at(last))->graph.graph);
    }
    const std::scoped_lock lock(growing().mutex);
    const auto graph = growing().graphs.find(as<CUgraph>(words[1]));
    if (graph != growing().graphs.end()) graph->second.nodes.insert(node);
}

void forget_nodes(std::vector<CUgraphNode> nodes) {
    while (!nodes.empty()) {
        CUgraphNode node = nodes.back();
        nodes.pop_back();
        for (CUgraph body : bodies_of(node)) std::ranges::copy(nodes_of(body), std::back_inserter(nodes));
        on_node_destroyed(node);
    }
}

}  // namespace

GraphChange graph_change_of(std::string_view function) {
    if (function.starts_with("cuStreamBeginCapture")) return GraphChange::begin_capture;
    if (function == "cuStreamEndCapture") return GraphChange::end_capture;
    if (function == "cuGraphAddChildGraphNode") return GraphChange::add_child;
    if (function == "cuGraphAddNode") return GraphChange::add_any_node;
    if (function.starts_with("cuGraphAdd") && function.ends_with("Node")) return GraphChange::add_node;
    if (function == "cuGraphClone") return GraphChange::clone;
    if (function == "cuGraphDestroy") return GraphChange::destroy_graph;
    return function == "cuGraphDestroyNode" ? GraphChange::destroy_node : GraphChange::none;
}

void watch_graphs_before(GraphChange change, const WrappedCall::Words& words) {
    if (words[0] == 0) return;
    if (change == GraphChange::destroy_graph) forget_nodes(nodes_of(as<CUgraph>(words[0])));
    if (change == GraphChange::destroy_node) forget_nodes({as<CUgraphNode>(words[0])});
}

void watch_graphs_after(GraphChange change, const WrappedCall::Words& words, const ApiEvent& event,
                        CUresult result) {
    const auto spelled_out = [&](CUstream stream) {
        return explicit_stream(event.function.per_thread, stream);
    };
    if (change == GraphChange::end_capture) end_capture(spelled_out(as<CUstream>(words[0])), result);
    if (result != CUDA_SUCCESS) return;
    switch (change) {
        case GraphChange::begin_capture: begin_capture(spelled_out(as<CUstream>(words[0]))); break;
        case GraphChange::clone: pair_clones(*as<CUgraph*>(words[0]), as<CUgraph>(words[1])); break;
        case GraphChange::add_node:
        case GraphChange::add_child:
        case GraphChange::add_any_node: add_node(change, words, event); break;
        default:
            if (event.function.stream_of != nullptr && any_capture_is_valid())
                find_new_nodes(spelled_out(event.function.stream_of(event.parameters)));
    }
}

}  // namespace graphlens::profiler
