#include "exporters/picture/diagram.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Finding;
using core::GraphId;
using core::NodeId;
using core::SegmentId;
using core::Times;

void add_times(Cluster& cluster, const Times& times) {
    cluster.total = times.total;
    if (!times) return;
    cluster.heading.push_back(fmt::format("{}median {}, p99 {}, share {}", times.traced ? "traced: " : "",
                                          duration_text(times.median), duration_text(times.p99),
                                          percent(times.share)));
}

class DiagramMaker {
public:
    DiagramMaker(const core::Trace& trace, const std::vector<Finding>& findings, const core::Timing& timing)
        : trace_(trace), timing_(timing) {
        for (const Finding& finding : findings) {
            const core::Evidence& cause = finding.evidence.at(0);
            const std::string place = core::place_of(trace, cause.call);
            notes_[finding.graph ? core::top_graph(trace, finding.graph) : GraphId{}].push_back(
                {finding_title(finding) + (place.empty() ? "" : " at " + place), finding.message,
                 finding.severity});
            for (const NodeId node : finding.nodes) marks_[node].push_back(&finding);
        }
        for (const Times& node : timing_.nodes) whole_ += node.total;
        for (const core::OperatorTimes& op : timing_.operators) {
            if (!op.segment || trace.segments[op.segment].kind != core::Segment::Kind::eager) continue;
            operators_[{op.segment, op.name}] = op.times;
            whole_ += op.times.total;
        }
    }

    Cluster only(GraphId id) const { return {.inner = {timed_graph(id)}}; }

    Cluster whole(const core::Focus& focus) const {
        Cluster cluster{.notes = notes_of({})};
        std::set<GraphId> drawn;
        for (const SegmentId id : core::segments_in_focus(trace_, focus)) {
            cluster.inner.push_back(segment(id));
            drawn.insert(trace_.segments[id].graphs.begin(), trace_.segments[id].graphs.end());
        }
        for (const GraphId id : core::graphs_in_focus(trace_, focus)) {
            if (!drawn.contains(id)) cluster.inner.push_back(timed_graph(id));
        }
        if (cluster.inner.empty()) cluster.heading = {"no graph was captured"};
        return cluster;
    }

private:
    /// Nodes and eager steps stand side by side, so their shares are of one whole.
    double share_of(const Times& times) const {
        return whole_ > 0 ? static_cast<double>(times.total) / static_cast<double>(whole_) : 0;
    }

    std::vector<Note> notes_of(GraphId id) const {
        const auto notes = notes_.find(id);
        return notes != notes_.end() ? notes->second : std::vector<Note>();
    }

    Box box(NodeId id) const {
        const core::Node& node = trace_.nodes[id];
        const core::Operation& operation = trace_.operations[node.operation];
        const std::string name = core::operator_name(trace_, node.origin);
        const std::string work = core::describe(trace_, operation);
        Box result{.title = fmt::format("{}  {}", node_path(trace_, id), name.empty() ? work : name),
                   .kind = operation.kind,
                   .median = timing_.of(id).median,
                   .share = share_of(timing_.of(id))};
        if (!name.empty() && operation.kind != core::NodeKind::planned) result.details.push_back(work);
        result.tooltip =
            fmt::format("{}{} {}", operation.kernel ? trace_.kernels[operation.kernel].name : work,
                        launch_sizes(operation), core::place_of(trace_, node.origin));
        if (const auto marks = marks_.find(id); marks != marks_.end()) {
            for (const Finding* finding : marks->second) {
                if (result.mark >= finding->severity) continue;
                result.mark = finding->severity;
                result.details.push_back(finding_title(*finding));
            }
        }
        return result;
    }

    Cluster graph(GraphId id) const {
        const core::Graph& source = trace_.graphs[id];
        Cluster cluster{.kind = source.unfinished ? Cluster::Kind::unfinished : Cluster::Kind::graph,
                        .notes = notes_of(id)};
        for (const NodeId node : source.nodes) {
            cluster.boxes.push_back(box(node));
            const std::vector<GraphId>& bodies = trace_.nodes[node].bodies;
            for (size_t i = 0; i < bodies.size(); ++i) {
                Cluster& body = cluster.inner.emplace_back(graph(bodies[i]));
                body.kind = Cluster::Kind::body;
                body.heading = {fmt::format("body{} of node {}",
                                            bodies.size() > 1 ? fmt::format(" {}", i) : "",
                                            node_path(trace_, node))};
                body.owner = trace_.nodes[node].index;
            }
        }
        for (const core::Edge& edge : source.edges) {
            cluster.arrows.push_back(
                {trace_.nodes[edge.from].index, trace_.nodes[edge.to].index, edge.programmatic});
        }
        return cluster;
    }

    Cluster timed_graph(GraphId id) const {
        Cluster cluster = graph(id);
        cluster.heading = {graph_summary(trace_, id)};
        add_times(cluster, timing_.of(id));
        return cluster;
    }

    Cluster eager_steps(SegmentId id) const {
        Cluster cluster{.kind = Cluster::Kind::eager};
        std::set<std::string_view> timed;  // An operator's time covers all its steps, so it is shown once.
        for (const core::EagerStep& step : trace_.segments[id].steps) {
            const auto index = static_cast<uint32_t>(cluster.boxes.size());
            if (index > 0) cluster.arrows.push_back({index - 1, index});
            Box& added = cluster.boxes.emplace_back(Box{.title = step.name, .tooltip = step.name});
            const auto op = operators_.find({id, step.name});
            if (op == operators_.end() || !timed.insert(step.name).second) continue;
            added.median = op->second.median;
            added.share = share_of(op->second);
        }
        return cluster;
    }

    Cluster segment(SegmentId id) const {
        const core::Segment& source = trace_.segments[id];
        Cluster cluster{.kind = Cluster::Kind::graph};
        if (source.kind == core::Segment::Kind::eager) {
            cluster = eager_steps(id);
        } else if (source.graphs.size() == 1) {
            cluster = graph(source.graphs[0]);
            cluster.heading = {graph_summary(trace_, source.graphs[0])};
        } else {
            for (const GraphId each : source.graphs) cluster.inner.push_back(timed_graph(each));
        }
        cluster.heading.insert(cluster.heading.begin(),
                               fmt::format("{} ({})", source.name, segment_kind_name(source.kind)));
        if (!source.reason.empty()) cluster.heading.push_back(source.reason);
        add_times(cluster, timing_.of(id));
        return cluster;
    }

    const core::Trace& trace_;
    const core::Timing& timing_;
    core::Time whole_ = 0;
    std::map<GraphId, std::vector<Note>> notes_;
    std::map<NodeId, std::vector<const Finding*>> marks_;
    std::map<std::pair<SegmentId, std::string_view>, Times> operators_;
};

}  // namespace

Cluster make_diagram(const Subject& subject, const core::Timing& timing) {
    const std::vector<Finding> findings = subject.findings();
    const DiagramMaker maker(subject.trace, findings, timing);
    return subject.graph ? maker.only(subject.graph) : maker.whole(subject.focus);
}

}  // namespace graphlens::exporters
