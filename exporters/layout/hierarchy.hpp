#pragma once

#include <string>
#include <vector>

#include "core/checks/finding.hpp"

/// A trace's segments, graphs and nodes as a tree, any branch of which can be folded.
namespace graphlens::exporters::layout {

struct Item;
using ItemId = Id<Item>;

struct Item {
    enum class Kind : uint8_t {
        whole,
        segment,  ///< It holds the nodes of its graph itself, unless it has several graphs.
        graph,
        body,    ///< One of a conditional's several bodies. `index` counts them.
        scope,   ///< An NVTX range or an nn.Module.
        repeat,  ///< `index` equal blocks in a row.
        block,   ///< `index` counts them.
        run,     ///< A stretch of a long list.
        node,
        step,   ///< `index` is its place in Segment::steps.
        fault,  ///< Where a capture broke. `index` is the finding's, or kNoFinding.
    };
    static constexpr uint32_t kNoFinding = ~uint32_t{0};

    Kind kind = Kind::whole;
    core::SegmentId segment;
    core::GraphId graph;
    core::NodeId node;
    uint32_t index = 0;
    std::string name;              ///< Scopes.
    std::vector<ItemId> children;  ///< In an order that every dependency follows.
    ItemId parent;
    uint32_t position = 0;  ///< Among its parent's children.
    uint32_t depth = 0;
    uint32_t contents = 0;  ///< The nodes and steps below it.
    uint64_t shape = 0;     ///< Equal for items that run the same kernels in the same order.

    bool is_region() const { return kind == Kind::segment || kind == Kind::graph; }
};

struct Dependency {
    ItemId from;
    ItemId to;
    bool programmatic = false;
};

/// An item comes after all of its children, so the root is the last.
struct Hierarchy {
    Table<Item> items;
    std::vector<Dependency> dependencies;
    std::vector<ItemId> of_node;     ///< By NodeId.
    std::vector<ItemId> of_graph;    ///< By GraphId.
    std::vector<ItemId> of_segment;  ///< By SegmentId.

    ItemId root() const { return {static_cast<uint32_t>(items.size() - 1)}; }
};

Hierarchy make_hierarchy(const core::Trace& trace, const std::vector<core::Finding>& findings);

/// Which items are unfolded, by ItemId.
using Unfolded = std::vector<bool>;

/// An overview: as much as can be read at once, and what has a finding.
Unfolded first_unfolded(const Hierarchy& hierarchy, const std::vector<core::Finding>& findings);

/// Unfolds everything around an item.
void reveal(const Hierarchy& hierarchy, ItemId item, Unfolded& unfolded);

}  // namespace graphlens::exporters::layout
