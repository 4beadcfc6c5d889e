#include "core/replay/graphs.hpp"

#include <algorithm>
#include <utility>

#include "core/model/graph_queries.hpp"
#include "core/replay/nonsense.hpp"

namespace graphlens::core::replay {

void Graphs::describe(const format::NodeDescribed& node, const Description& description) {
    Description& known = nodes_[node.node()];
    const Description earlier = std::exchange(known, description);
    if (!node.is_new()) {
        known.capture = earlier.capture;
        known.stream = earlier.stream;
        return;
    }
    if (!description.capture) return;
    auto& [part, positions] = growing_[description.capture];
    const auto position = static_cast<uint32_t>(part.nodes.size());
    for (uint32_t i = 0; node.dependencies() != nullptr && i < node.dependencies()->size(); ++i) {
        const auto from = positions.find(node.dependencies()->Get(i));
        if (from != positions.end()) part.edges.emplace_back(from->second, position, false);
    }
    positions[node.node()] = position;
    part.nodes.push_back({node.node(), 0, description});
}

void Graphs::clone(const format::NodesCloned& cloned) {
    for (const format::NodeClone* clone : *cloned.clones()) {
        const auto original = nodes_.find(clone->original());
        const Description description = original != nodes_.end() ? original->second : Description{};
        nodes_[clone->node()] = description;
        if (description.row) timing_ids_[clone->timing_id()] = description.row;
    }
}

void Graphs::list(const Call& call, const format::GraphListed& graph) {
    auto listing = std::make_shared<Listing>(Listing{.call = call});
    std::vector<size_t> depths;
    for (const format::GraphPart* listed : *graph.parts()) {
        Part part{listed->parent(), listed->owner()};
        require(depths.empty() ||
                (part.parent < depths.size() && part.owner < listing->parts[part.parent].nodes.size()));
        depths.push_back(depths.empty() ? 0 : depths[part.parent] + 1);
        require(depths.back() <= kMostNesting);
        for (const format::ListedNode* node : *listed->nodes()) {
            Description& description = nodes_[node->node()];
            if (!description.operation) description = {trace_.operations.add({}), call};
            part.nodes.push_back({node->node(), node->timing_id(), description});
        }
        for (const format::ListedEdge* edge : *listed->edges()) {
            require(edge->from() < part.nodes.size() && edge->to() < part.nodes.size());
            part.edges.push_back(*edge);
        }
        listing->parts.push_back(std::move(part));
    }
    require(!listing->parts.empty());
    std::shared_ptr<Listing>& latest = listings_[graph.graph()];
    if (!latest || !same_contents(*latest, *listing)) latest = std::move(listing);
}

void Graphs::capture_ended(CaptureId capture, uint64_t graph) {
    const auto listing = listings_.find(graph);
    if (listing == listings_.end()) return;
    listing->second->capture = capture;
    captured_[capture] = listing->second;
    growing_.erase(capture);
}

GraphId Graphs::use(uint64_t graph) {
    const auto listing = listings_.find(graph);
    require(listing != listings_.end());
    if (!listing->second->row) enter(*listing->second);
    captured_.erase(listing->second->capture);
    return listing->second->row;
}

NodeId Graphs::row_of(uint64_t node) const {
    const auto found = nodes_.find(node);
    return found != nodes_.end() ? found->second.row : NodeId{};
}

NodeId Graphs::timed_as(uint64_t timing_id) const {
    const auto found = timing_ids_.find(timing_id);
    return found != timing_ids_.end() ? found->second : NodeId{};
}

void Graphs::enter_the_rest() {
    for (const auto& [capture, listing] : captured_) {
        if (!trace_.captures[capture].graph) enter(*listing);
    }
    for (const auto& [capture, growing] : growing_) {
        if (!trace_.captures[capture].graph)
            trace_.graphs[enter(growing.part, capture, {})].unfinished = true;
    }
}

bool Graphs::same_contents(const Listing& left, const Listing& right) {
    const auto operation = [](const Listed& node) {
        return std::pair(node.handle, node.description.operation);
    };
    const auto ends = [](const format::ListedEdge& edge) {
        return std::tuple(edge.from(), edge.to(), edge.programmatic());
    };
    return std::ranges::equal(left.parts, right.parts, [&](const Part& one, const Part& other) {
        return std::ranges::equal(one.nodes, other.nodes, {}, operation, operation) &&
               std::ranges::equal(one.edges, other.edges, {}, ends, ends);
    });
}

GraphId Graphs::enter(Listing& listing) {
    std::vector<GraphId> rows;
    for (const Part& part : listing.parts) {
        const GraphId row = enter(part, rows.empty() ? listing.capture : CaptureId{}, listing.call);
        if (!rows.empty()) {
            const NodeId owner = trace_.graphs[rows[part.parent]].nodes[part.owner];
            trace_.graphs[row].owner = owner;
            trace_.nodes[owner].bodies.push_back(row);
        }
        rows.push_back(row);
    }
    return listing.row = rows[0];
}

GraphId Graphs::enter(const Part& part, CaptureId capture, const Call& call) {
    const GraphId id =
        trace_.graphs.add({.origin = part.nodes.empty() ? call : part.nodes[0].description.origin});
    const auto claim = [&](CaptureId source) {
        if (!source) return;
        if (!trace_.graphs[id].capture) {
            trace_.graphs[id].capture = source;
            trace_.graphs[id].origin = trace_.captures[source].begin;
        }
        if (!trace_.captures[source].graph) trace_.captures[source].graph = id;
    };
    claim(capture);
    for (const auto& [handle, timing_id, description] : part.nodes) {
        const NodeId node = add_node(
            trace_, id,
            {.operation = description.operation, .origin = description.origin, .stream = description.stream});
        nodes_[handle].row = timing_ids_[timing_id] = node;
        handles_[node] = handle;
        claim(description.capture);
    }
    Graph& graph = trace_.graphs[id];
    for (const format::ListedEdge& edge : part.edges) {
        graph.edges.push_back({graph.nodes[edge.from()], graph.nodes[edge.to()], edge.programmatic()});
    }
    return id;
}

}  // namespace graphlens::core::replay
