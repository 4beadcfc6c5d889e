#include "viewer/state/document.hpp"

#include <cmath>
#include <map>

#include "core/model/graph_queries.hpp"

namespace graphlens::viewer {
namespace {

core::Focus focus_of(std::optional<Span> range) {
    return range ? core::Focus{range->start, range->end} : core::Focus{};
}

std::vector<core::Time> time_items(const Document& document, const core::Timing& timing) {
    // An operator's time covers all of its steps, so the first of them takes it.
    std::map<std::pair<core::SegmentId, std::string_view>, core::Time> operators;
    for (const core::OperatorTimes& op : timing.operators) operators[{op.segment, op.name}] = op.times.median;
    std::map<core::GraphId, double> passes;
    for (const core::BodyTimes& body : timing.bodies) passes[body.body] = body.passes_per_launch;
    const auto passes_per_run = [&](core::GraphId body) {
        const core::GraphId around = document.trace.nodes[document.trace.graphs[body].owner].graph;
        return passes[body] / (passes.contains(around) && passes[around] > 0 ? passes[around] : 1);
    };
    const auto& items = document.hierarchy.items;
    std::vector<core::Time> times(items.size());
    for (const layout::ItemId id : items.ids()) {
        const layout::Item& item = items[id];
        if (passes.contains(item.graph))
            times[id.index] = std::llround(static_cast<double>(times[id.index]) * passes_per_run(item.graph));
        if (item.node) times[id.index] += timing.of(item.node).median;
        if (item.kind == layout::Item::Kind::step) {
            const std::string& name = document.trace.segments[item.segment].steps[item.index].name;
            times[id.index] = std::exchange(operators[{item.segment, name}], 0);
        }
        if (item.parent) times[item.parent.index] += times[id.index];
    }
    return times;
}

}  // namespace

Document::Document(std::filesystem::path source, core::Trace contents)
    : path(std::move(source)),
      trace(std::move(contents)),
      findings(core::run_checks(trace)),
      outcomes(core::failed_outcomes(trace)),
      buffers(trace),
      hierarchy(layout::make_hierarchy(trace, findings)),
      first_scene(std::make_shared<layout::Scene>(
          layout::arrange(hierarchy, layout::first_unfolded(hierarchy, findings)))),
      marks(hierarchy.items.size()),
      lanes(trace) {
    for (const core::Finding& finding : findings) {
        const auto mark = [&](layout::ItemId item) {
            if (item)
                marks[item.index].own = std::max(marks[item.index].own, std::optional(finding.severity));
        };
        for (const core::NodeId node : finding.nodes) mark(hierarchy.of_node[node.index]);
        if (finding.nodes.empty() && finding.graph) mark(hierarchy.of_graph[finding.graph.index]);
    }
    for (const layout::ItemId id : hierarchy.items.ids()) {
        Mark& mark = marks[id.index];
        mark.within = std::max(mark.within, mark.own);
        if (const layout::ItemId parent = hierarchy.items[id].parent)
            marks[parent.index].within = std::max(marks[parent.index].within, mark.within);
    }
}

exporters::Subject Document::subject(const core::Focus& focus) const {
    return {.trace = trace, .judgement = {findings}, .focus = focus, .title = path.filename()};
}

Measures::Measures(const Document& document, std::optional<Span> stretch)
    : Analysis(core::analyze(document.trace, focus_of(stretch))),
      range(stretch),
      focus(focus_of(stretch)),
      processes(core::rank_processes(document.trace, *this, focus)),
      critical(document.trace.nodes.size()),
      item_times(time_items(document, timing)) {
    const core::Trace& trace = document.trace;
    for (const core::GraphId graph : core::outermost_graphs(trace)) {
        const core::CriticalPath path = core::critical_path(trace, timing, graph);
        if (path.length == 0) continue;
        std::map<core::GraphId, core::NodeId> latest;  // The path goes through bodies, and comes back.
        for (const core::NodeId node : path.nodes) {
            critical[node.index] = true;
            if (const core::NodeId before = std::exchange(latest[trace.nodes[node].graph], node))
                critical_edges.push_back({before, node});
        }
    }
}

}  // namespace graphlens::viewer
