#include "viewer/graph/labels.hpp"

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"
#include "viewer/widgets/text.hpp"

namespace graphlens::viewer {
namespace {

using Kind = layout::Item::Kind;

/// The first or last node or step of a group.
const layout::Item* end_of(const layout::Hierarchy& hierarchy, const layout::Item* item, bool last) {
    while (!item->node && !item->graph && !item->children.empty())
        item = &hierarchy.items[last ? item->children.back() : item->children.front()];
    return item;
}

QString work_of(const core::Trace& trace, const layout::Item& item) {
    if (item.kind == Kind::step) return shown(trace.segments[item.segment].steps[item.index].name);
    return item.node ? node_name(trace, item.node) : QString();
}

/// A name without what the scope around the item already says: "mlp" inside "layers.0".
std::string within_scope(const layout::Hierarchy& hierarchy, const layout::Item& item,
                         const std::string& name) {
    layout::ItemId around = item.parent;
    while (around && hierarchy.items[around].kind != Kind::scope) around = hierarchy.items[around].parent;
    if (!around) return name;
    const std::string& scope = hierarchy.items[around].name;
    return name == scope ? "" : name.starts_with(scope + ".") ? name.substr(scope.size() + 1) : name;
}

Label node_label(const Document& document, const layout::Item& item) {
    const core::Trace& trace = document.trace;
    const core::Node& node = trace.nodes[item.node];
    const core::Operation& operation = trace.operations[node.operation];
    const std::string name = within_scope(document.hierarchy, item, core::operator_name(trace, node.origin));
    const std::string work =
        operation.kind == core::NodeKind::planned ? operation.detail : core::describe(trace, operation);
    return {shown(exporters::node_path(trace, item.node) + "  " + (name.empty() ? work : name)),
            shown(name.empty() ? exporters::launch_sizes(operation) : work)};
}

Label region_label(const core::Trace& trace, const Measures& measures, const layout::Item& item) {
    Label label;
    if (item.graph) {
        const QString summary = shown(exporters::graph_summary(trace, item.graph));
        label = {summary.section(": ", 0, 0), summary.section(": ", 1),
                 times_text(measures.timing.of(item.graph))};
        if (trace.graphs[item.graph].unfinished) {
            label.time = label.detail.section(", ", 2);
            label.detail = label.detail.section(", ", 0, 1);
        }
    }
    if (!item.segment) return label;
    const core::Segment& segment = trace.segments[item.segment];
    label.title = shown(segment.name);
    if (!item.graph) {
        label.detail = shown(segment.kind == core::Segment::Kind::eager
                                 ? "eager, " + count_of(segment.steps.size(), "step")
                                 : count_of(segment.graphs.size(), "graph"));
        if (segment.runs > 0) label.detail += ", " + shown(count_of(segment.runs, "run"));
    }
    label.time = times_text(measures.timing.of(item.segment));
    return label;
}

Label fault_label(const Document& document, const layout::Item& item) {
    if (item.index == layout::Item::kNoFinding)
        return {"The capture stops here", "It failed, or never ended."};
    const core::Finding& finding = document.findings[item.index];
    const core::Evidence& cause = finding.evidence[0];
    const std::string place = core::place_of(document.trace, cause.call);
    return {shown(exporters::finding_title(finding)),
            shown(place + (place.empty() ? "" : ": ") + cause.label)};
}

Label group_label(const Document& document, const layout::Item& item) {
    const core::Trace& trace = document.trace;
    const layout::Item& first = *end_of(document.hierarchy, &item, false);
    const layout::Item& last = *end_of(document.hierarchy, &item, true);
    Label label{{}, shown(count_of(item.contents, first.kind == Kind::step ? "step" : "node"))};
    if (item.kind == Kind::scope) {
        const std::string name = within_scope(document.hierarchy, item, item.name);
        label.title = shown(name.empty() ? item.name : name);
    } else if (item.kind == Kind::body) {
        label.title = QString("body %1").arg(item.index);
    } else if (item.kind == Kind::block) {
        label.title = QString("block %1").arg(item.index + 1);
    } else if (item.kind == Kind::repeat) {
        label.title =
            QString("%1 × ").arg(item.index) + (item.contents == item.index && first.kind != Kind::graph
                                                    ? work_of(trace, first)
                                                    : QString("block of %1").arg(item.contents / item.index));
    } else if (first.node && last.node) {
        label.title = shown("nodes " + exporters::node_path(trace, first.node) + " to " +
                            exporters::node_path(trace, last.node));
    } else if (first.kind == Kind::graph && last.kind == Kind::graph) {
        label.title = QString("graphs %1 to %2")
                          .arg(trace.graphs[first.graph].number)
                          .arg(trace.graphs[last.graph].number);
    } else {
        label.title = QString("steps %1 to %2").arg(first.index).arg(last.index);
    }
    return label;
}

}  // namespace

Label boundary_label(const core::Trace& trace, core::SegmentId into, const core::Boundary* boundary) {
    Label label{"boundary", shown(trace.segments[into].reason)};
    if (boundary == nullptr || !boundary->cost) return label;
    const bool returns = boundary->eager && boundary->to == into;
    label.title = returns ? "of that, relaunch: " + duration_text(boundary->relaunch)
                          : "boundary: " + duration_text(boundary->cost.median);
    if (!label.detail.isEmpty()) return label;
    label.detail = returns ? "from the launch call to the start of the graph"
                           : "from " + shown(trace.segments[boundary->from].name);
    return label;
}

QString times_text(const core::Times& times) {
    return times ? "median " + duration_text(times.median) + ", p99 " + duration_text(times.p99) : QString();
}

QString node_name(const core::Trace& trace, core::NodeId node) {
    const std::string name = core::operator_name(trace, trace.nodes[node].origin);
    return shown(name.empty() ? core::describe(trace, trace.operations[trace.nodes[node].operation]) : name);
}

Label label_of(const Document& document, const Measures& measures, layout::ItemId id) {
    const layout::Item& item = document.hierarchy.items[id];
    Label label;
    switch (item.kind) {
        case Kind::whole: return {};
        case Kind::segment:
        case Kind::graph: return region_label(document.trace, measures, item);
        case Kind::fault: return fault_label(document, item);
        case Kind::step: label.title = work_of(document.trace, item); break;
        case Kind::node:
            label = node_label(document, item);
            if (item.contents > 0) label.detail = shown(count_of(item.contents, "node"));
            break;
        default: label = group_label(document, item);
    }
    if (const core::Time time = measures.item_times[id.index]; time > 0) label.time = duration_text(time);
    return label;
}

}  // namespace graphlens::viewer
