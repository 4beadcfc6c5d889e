#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// One process's nodes and graphs. A graph enters the trace once it is used, so that one that is built in
/// several steps, or only as another's body, appears once.
class Graphs {
public:
    static constexpr size_t kMostNesting = 64;

    struct Description {
        OperationId operation;
        Call origin;
        StreamId stream;
        CaptureId capture;
        NodeId row;  ///< The latest that it, or the node that it was cloned from, was entered as.
    };

    explicit Graphs(Trace& trace) : trace_(trace) {}

    void describe(const format::NodeDescribed& node, const Description& description);
    void clone(const format::NodesCloned& cloned);
    void list(const Call& call, const format::GraphListed& graph);
    void capture_began(uint64_t graph) { listings_.erase(graph); }
    void capture_ended(CaptureId capture, uint64_t graph);

    /// The latest listing of that graph, entered into the trace.
    GraphId use(uint64_t graph);

    NodeId row_of(uint64_t node) const;
    NodeId timed_as(uint64_t timing_id) const;
    uint64_t handle_of(NodeId node) const { return handles_.at(node); }

    /// Enters the graphs of captures that nothing used, and of those that failed.
    void enter_the_rest();

private:
    struct Listed {
        uint64_t handle;
        uint64_t timing_id;
        Description description;
    };
    struct Part {
        uint32_t parent = 0;
        uint32_t owner = 0;
        std::vector<Listed> nodes;
        std::vector<format::ListedEdge> edges;
    };
    struct Listing {
        std::vector<Part> parts;
        Call call;
        CaptureId capture;
        GraphId row;
    };
    struct Growing {
        Part part;
        std::unordered_map<uint64_t, uint32_t> positions;
    };

    static bool same_contents(const Listing& left, const Listing& right);
    GraphId enter(Listing& listing);
    GraphId enter(const Part& part, CaptureId capture, const Call& call);

    Trace& trace_;
    std::unordered_map<uint64_t, Description> nodes_;
    std::unordered_map<uint64_t, std::shared_ptr<Listing>> listings_;
    std::map<CaptureId, std::shared_ptr<Listing>> captured_;
    std::map<CaptureId, Growing> growing_;
    std::unordered_map<uint64_t, NodeId> timing_ids_;
    std::unordered_map<NodeId, uint64_t> handles_;
};

}  // namespace graphlens::core::replay
