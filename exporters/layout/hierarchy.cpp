#include "exporters/layout/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <span>

#include "core/model/graph_queries.hpp"

namespace graphlens::exporters::layout {
namespace {

using Items = std::vector<ItemId>;
using Kind = Item::Kind;

constexpr size_t kDeepestScope = 12;
constexpr size_t kLongestBlock = 200;
constexpr size_t kFewestRepeated = 6;
constexpr size_t kMostChildren = 120;
constexpr size_t kFirstBoxesPerRegion = 32;
constexpr size_t kFirstListWeight = 3;
constexpr size_t kFirstBoxes = 1500;
constexpr size_t kFirstFindings = 20;

uint64_t mixed(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29U);
}

/// Groups are stretches of a running order, so folding them makes no cycle.
class Builder {
public:
    Builder(const core::Trace& trace, const std::vector<core::Finding>& findings) : trace_(trace) {
        result_.of_node.resize(trace.nodes.size());
        result_.of_graph.resize(trace.graphs.size());
        for (uint32_t i = 0; i < findings.size(); ++i) finding_of_.try_emplace(findings[i].graph, i);
    }

    Hierarchy build() && {
        for (const core::SegmentId id : trace_.segments.ids()) result_.of_segment.push_back(segment(id));
        Items regions = result_.of_segment;
        for (const core::GraphId id : core::outermost_graphs(trace_)) {
            if (!result_.of_graph[id.index]) regions.push_back(graph({.kind = Kind::graph}, id));
        }
        add({}, std::move(regions));
        for (uint32_t i = result_.root().index; i-- > 0;)
            result_.items[{i}].depth = result_.items[result_.items[{i}].parent].depth + 1;
        return std::move(result_);
    }

private:
    using Path = std::vector<std::string_view>;
    struct Member {
        ItemId item;
        const Path* path = nullptr;
    };

    ItemId add(Item item, Items children = {}) {
        uint32_t position = 0;
        for (const ItemId id : children) {
            Item& child = result_.items[id];
            child.parent = {static_cast<uint32_t>(result_.items.size())};
            child.position = position++;
            item.contents += child.contents + (child.kind == Kind::node || child.kind == Kind::step ? 1 : 0);
            item.shape = mixed(item.shape, child.shape);
        }
        item.children = std::move(children);
        return result_.items.add(std::move(item));
    }

    /// The NVTX ranges around a call, then the modules that it ran in, outermost first.
    const Path& path_of(core::ScopeId innermost, core::StackId stack) {
        const auto [known, added] = paths_.try_emplace({innermost, stack});
        Path& path = known->second;
        if (!added) return path;
        for (; stack; stack = trace_.stacks[stack].caller) {
            const std::string& module = trace_.frames[trace_.stacks[stack].frame].torch_module;
            if (!module.empty() && (path.empty() || path.back() != module)) path.push_back(module);
        }
        for (core::ScopeId scope = innermost; scope; scope = trace_.scopes[scope].parent)
            path.push_back(trace_.scopes[scope].name);
        std::ranges::reverse(path);
        path.resize(std::min(path.size(), kDeepestScope));
        return path;
    }

    Items by_scope(std::span<const Member> members, size_t depth) {
        Items items;
        for (size_t start = 0, end = 1; start < members.size(); start = end++) {
            const Path& path = *members[start].path;
            while (depth < path.size() && end < members.size() && depth < members[end].path->size() &&
                   (*members[end].path)[depth] == path[depth]) {
                ++end;
            }
            if (end - start == 1) {
                items.push_back(members[start].item);
                continue;
            }
            Items inner = by_scope(members.subspan(start, end - start), depth + 1);
            if (end - start == members.size()) return inner;
            items.push_back(add({.kind = Kind::scope, .name = std::string(path[depth])}, std::move(inner)));
        }
        return in_runs(by_repetition(items));
    }

    Items by_repetition(std::span<const ItemId> items) {
        std::vector<uint64_t> shapes(items.size());
        std::ranges::transform(items, shapes.begin(), [&](ItemId id) { return result_.items[id].shape; });
        Items grouped;
        for (size_t start = 0; start < items.size();) {
            size_t length = 1;
            size_t times = 1;
            for (size_t period = 1; period <= kLongestBlock && start + 2 * period <= items.size(); ++period) {
                size_t end = start + period;
                while (end < items.size() && shapes[end] == shapes[end - period]) ++end;
                const size_t count = (end - start) / period;
                if (count > 1 && count * period > times * length)
                    std::tie(length, times) = std::pair(period, count);
            }
            const auto repeated = items.subspan(start, length * times);
            const bool worth_it = times > 1 && repeated.size() >= kFewestRepeated;
            grouped.push_back(worth_it ? repeat(repeated, length) : items[start]);
            start += worth_it ? repeated.size() : 1;
        }
        return grouped;
    }

    ItemId repeat(std::span<const ItemId> items, size_t length) {
        Items blocks;
        for (uint32_t i = 0; i < items.size() / length; ++i) {
            const auto block = items.subspan(i * length, length);
            blocks.push_back(length == 1
                                 ? block[0]
                                 : add({.kind = Kind::block, .index = i}, {block.begin(), block.end()}));
        }
        return add({.kind = Kind::repeat, .index = static_cast<uint32_t>(blocks.size())}, in_runs(blocks));
    }

    Items in_runs(Items items) {
        while (items.size() > kMostChildren) {
            const auto length = std::min<size_t>(kMostChildren / 2, std::lround(std::sqrt(items.size())));
            Items runs;
            for (size_t start = 0; start < items.size(); start += length) {
                const auto run = std::span(items).subspan(start, std::min(length, items.size() - start));
                runs.push_back(run.size() == 1 ? run[0] : add({.kind = Kind::run}, {run.begin(), run.end()}));
            }
            items = std::move(runs);
        }
        return items;
    }

    ItemId node(core::NodeId id) {
        const core::Node& source = trace_.nodes[id];
        const core::Operation& operation = trace_.operations[source.operation];
        Item item{.kind = Kind::node, .node = id};
        item.shape = mixed(static_cast<uint64_t>(operation.kind), operation.kernel.index);
        item.shape = mixed(item.shape, std::hash<std::string>()(operation.detail));
        if (operation.kind == core::NodeKind::planned && source.origin.scope) {
            const std::string_view label = trace_.scopes[source.origin.scope].name;
            item.shape = mixed(item.shape, std::hash<std::string_view>()(label.substr(0, label.find(' '))));
        }
        if (source.bodies.size() == 1) return result_.of_node[id.index] = graph(item, source.bodies[0]);
        Items bodies(source.bodies.size());
        for (uint32_t i = 0; i < bodies.size(); ++i)
            bodies[i] = graph({.kind = Kind::body, .index = i}, source.bodies[i]);
        return result_.of_node[id.index] = add(item, std::move(bodies));
    }

    ItemId graph(Item item, core::GraphId id) {
        const core::Graph& source = trace_.graphs[id];
        std::vector<Member> members;
        for (const uint32_t position : core::dependency_order(trace_, id)) {
            const core::NodeId each = source.nodes[position];
            const core::Call& origin = trace_.nodes[each].origin;
            members.push_back({node(each), &path_of(origin.scope, origin.stack)});
        }
        for (const core::Edge& edge : source.edges) {
            result_.dependencies.push_back(
                {result_.of_node[edge.from.index], result_.of_node[edge.to.index], edge.programmatic});
        }
        Items children = by_scope(members, 0);
        if (source.unfinished && !source.owner) {
            const auto finding = finding_of_.find(id);
            children.push_back(
                add({.kind = Kind::fault,
                     .graph = id,
                     .index = finding != finding_of_.end() ? finding->second : Item::kNoFinding}));
            if (!members.empty()) result_.dependencies.push_back({members.back().item, children.back()});
        }
        item.graph = id;
        return result_.of_graph[id.index] = add(std::move(item), std::move(children));
    }

    ItemId segment(core::SegmentId id) {
        const core::Segment& source = trace_.segments[id];
        const Item item{.kind = Kind::segment, .segment = id};
        if (source.graphs.size() == 1 && source.steps.empty()) return graph(item, source.graphs[0]);
        std::vector<Member> steps;
        for (uint32_t i = 0; i < source.steps.size(); ++i) {
            const core::EagerStep& step = source.steps[i];
            const uint64_t shape = std::hash<std::string>()(step.name);
            steps.push_back({add({.kind = Kind::step, .segment = id, .index = i, .shape = shape}),
                             &path_of(step.scope, {})});
            if (i > 0) result_.dependencies.push_back({steps[i - 1].item, steps[i].item});
        }
        Items children = by_scope(steps, 0);
        for (const core::GraphId each : source.graphs) children.push_back(graph({.kind = Kind::graph}, each));
        return add(item, in_runs(std::move(children)));
    }

    const core::Trace& trace_;
    Hierarchy result_;
    std::map<core::GraphId, uint32_t> finding_of_;
    std::map<std::pair<core::ScopeId, core::StackId>, Path> paths_;
};

/// Unfolds a region from the outside in. Returns how many boxes it then shows.
size_t unfold_overview(const Hierarchy& hierarchy, ItemId region, Unfolded& unfolded) {
    size_t boxes = 0;
    for (std::deque<ItemId> pending{region}; !pending.empty(); pending.pop_front()) {
        const Item& item = hierarchy.items[pending.front()];
        const Items& children = item.children;
        // A list of folded blocks or runs says no more than their number does.
        const bool is_list = item.kind == Kind::repeat || item.kind == Kind::run;
        const size_t more = is_list ? kFirstListWeight * item.contents : children.size();
        if (children.empty() || (boxes > 1 && boxes + more > kFirstBoxesPerRegion)) continue;
        unfolded[pending.front().index] = true;
        boxes += children.size();
        pending.insert(pending.end(), children.begin(), children.end());
    }
    return boxes;
}

}  // namespace

Hierarchy make_hierarchy(const core::Trace& trace, const std::vector<core::Finding>& findings) {
    return Builder(trace, findings).build();
}

Unfolded first_unfolded(const Hierarchy& hierarchy, const std::vector<core::Finding>& findings) {
    Unfolded unfolded(hierarchy.items.size());
    unfolded.back() = true;
    size_t boxes = 0;
    for (const ItemId region : hierarchy.items[hierarchy.root()].children) {
        if (boxes < kFirstBoxes) boxes += unfold_overview(hierarchy, region, unfolded);
    }
    for (const core::Finding& finding :
         std::span(findings).first(std::min(findings.size(), kFirstFindings))) {
        if (!finding.nodes.empty()) reveal(hierarchy, hierarchy.of_node[finding.nodes[0].index], unfolded);
    }
    return unfolded;
}

void reveal(const Hierarchy& hierarchy, ItemId item, Unfolded& unfolded) {
    while (item && (item = hierarchy.items[item].parent)) unfolded[item.index] = true;
}

}  // namespace graphlens::exporters::layout
