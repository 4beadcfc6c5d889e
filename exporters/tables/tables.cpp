#include "exporters/tables/tables.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/analysis/buffer_history.hpp"
#include "core/analysis/processes.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Call;
using core::GraphId;
using core::NodeId;
using core::Times;
using core::Trace;

Row timed(Row row, const Times& times) {
    row.emplace_back(times.runs);
    row.emplace_back(times.count);
    if (!times) {
        row.resize(row.size() + 5);
        return row;
    }
    row.insert(row.end(), {times.median, times.p99, times.total, times.share, times.traced});
    return row;
}

Cell median_of(const Times& times) { return times ? Cell(times.median) : Cell(); }

template <class Target>
Cell number_of(Id<Target> id) {
    return id ? Cell(id.index + 1) : Cell();
}

Cell graph_number(const Trace& trace, GraphId graph) {
    return graph ? Cell(trace.graphs[core::top_graph(trace, graph)].number) : Cell();
}

Cell segment_name(const Trace& trace, core::SegmentId id) {
    return id ? Cell(trace.segments[id].name) : Cell();
}

Row at_call(Row row, const Trace& trace, const core::Evidence& evidence) {
    const Call& call = evidence.call;
    row.insert(row.end(), {evidence.role, evidence.label, call ? Cell(call.start) : Cell()});
    const core::FrameId id = core::shown_frame(trace, call);
    const core::Frame frame = id ? trace.frames[id] : core::Frame{};
    row.insert(row.end(), {frame.file, frame.line, frame.function, frame.source_text});
    return row;
}

void processes(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    const auto ranked = core::rank_processes(trace, source.analysis, source.subject.focus);
    for (const core::ProcessId id : trace.processes.ids()) {
        const auto found = std::ranges::find(ranked, id, &core::ProcessTimes::process);
        const core::ProcessTimes own = found != ranked.end() ? *found : core::ProcessTimes{};
        const std::optional<double> share = own.gpu.share_in_graphs();
        add({number_of(id), process_name(trace, id), trace.processes[id].system_id, trace.processes[id].gpu,
             median_of(own.round), share ? Cell(*share) : Cell(), own.gpu.idle});
    }
}

void findings(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    int number = 0;
    for (const core::Finding& finding : source.subject.findings()) {
        const Call& call = finding.evidence[0].call;
        add({++number, finding.id, core::severity_name(finding.severity), finding.message, finding.fix,
             graph_number(trace, finding.graph), core::place_of(trace, call), call.start,
             scope_path(trace, call.scope)});
    }
}

void evidence(const TableSource& source, const RowSink& add) {
    int number = 0;
    for (const core::Finding& finding : source.subject.findings()) {
        ++number;
        for (const core::Evidence& item : finding.evidence)
            add(at_call({number}, source.subject.trace, item));
    }
}

void segments(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    const std::vector<core::ProcessId> owners = core::segment_processes(trace);
    for (const core::SegmentId id : core::segments_in_focus(trace, source.subject.focus)) {
        const core::Segment& row = trace.segments[id];
        add(timed({row.name, number_of(owners[id.index]), segment_kind_name(row.kind), row.reason},
                  source.analysis.timing.of(id)));
    }
}

void boundaries(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    for (const core::Boundary& row : source.analysis.boundaries) {
        Row cells = {segment_name(trace, row.from), segment_name(trace, row.to),
                     number_of(core::process_of(trace, row.cause)), core::place_or_thread(trace, row.cause),
                     row.next_round};
        for (const core::Time part : {row.waiting, row.copies, row.eager_work, row.relaunch})
            cells.push_back(row.cost ? Cell(part) : Cell());
        add(timed(std::move(cells), row.cost));
    }
}

void graphs(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    const core::Analysis& analysis = source.analysis;
    for (const GraphId id : core::graphs_in_focus(trace, source.subject.focus)) {
        const core::Graph& row = trace.graphs[id];
        const core::HostCosts& costs = analysis.costs.by_graph[id.index];
        const core::Time path = core::critical_path(trace, analysis.timing, id).length;
        add(timed(
            {row.number, number_of(core::process_of(trace, row.origin)), core::place_of(trace, row.origin),
             core::all_nodes(trace, id).size(), core::count_edges(trace, id), median_of(costs.capture),
             median_of(costs.instantiation), median_of(costs.first_launch), path != 0 ? Cell(path) : Cell(),
             median_of(analysis.eager_time(id))},
            analysis.timing.of(id)));
    }
}

void nodes(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    for (const GraphId graph : core::graphs_in_focus(trace, source.subject.focus)) {
        const std::vector<NodeId> path = core::critical_path(trace, source.analysis.timing, graph).nodes;
        const std::set<NodeId> critical(path.begin(), path.end());
        for (const NodeId id : core::all_nodes(trace, graph)) {
            const core::Node& node = trace.nodes[id];
            const core::Operation& operation = trace.operations[node.operation];
            add(timed({trace.graphs[graph].number, node_path(trace, id), core::kind_name(operation.kind),
                       core::describe(trace, operation), core::operator_name(trace, node.origin),
                       core::place_of(trace, node.origin), launch_sizes(operation),
                       operation.kernel ? Cell(trace.kernels[operation.kernel].name) : Cell(),
                       critical.contains(id)},
                      source.analysis.timing.of(id)));
        }
    }
}

void edges(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    const std::vector<GraphId> shown = core::graphs_in_focus(trace, source.subject.focus);
    for (const GraphId graph : trace.graphs.ids()) {
        if (!std::ranges::binary_search(shown, core::top_graph(trace, graph))) continue;
        for (const core::Edge& edge : trace.graphs[graph].edges)
            add({graph_number(trace, graph), node_path(trace, edge.from), node_path(trace, edge.to),
                 edge.programmatic});
    }
}

/// Calls `visit` with each node in focus, and the cells that name it.
template <class Visit>
void for_each_node(const TableSource& source, Visit visit) {
    const Trace& trace = source.subject.trace;
    for (const GraphId graph : core::graphs_in_focus(trace, source.subject.focus)) {
        for (const NodeId id : core::all_nodes(trace, graph))
            visit(trace.nodes[id], graph_number(trace, graph), Cell(node_path(trace, id)));
    }
}

void arguments(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    for_each_node(source, [&](const core::Node& node, const Cell& graph, const Cell& path) {
        const core::Operation& operation = trace.operations[node.operation];
        if (operation.arguments.empty()) return;
        for (const core::Parameter& slot : core::slots_of(trace, operation)) {
            Row row = {graph,
                       path,
                       argument_label(trace, operation, slot),
                       core::value_text(core::argument_at(operation, slot.offset, slot.size), slot),
                       {}};
            for (const core::Use& use : operation.uses) {
                if (use.position - slot.offset >= slot.size) continue;
                row.back() = use.buffer.index;
                add(row);
            }
            if (row.back().type == Cell::Type::null) add(row);
        }
    });
}

void stacks(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    for_each_node(source, [&](const core::Node& node, const Cell& graph, const Cell& path) {
        int depth = 0;
        for (const core::FrameId id : core::frames_of(trace, node.origin.stack)) {
            const core::Frame& frame = trace.frames[id];
            if (frame.owner != core::Owner::platform)
                add({graph, path, depth++, frame.file, frame.line, frame.function});
        }
    });
}

void operators(const TableSource& source, const RowSink& add) {
    for (const core::OperatorTimes& row : source.analysis.timing.operators)
        add(timed({row.name, segment_name(source.subject.trace, row.segment)}, row.times));
}

void scopes(const TableSource& source, const RowSink& add) {
    for (const core::ScopeTimes& row : source.analysis.timing.scopes)
        add(timed({scope_path(source.subject.trace, row.scope), row.captured}, row.times));
}

void bodies(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    for (const core::BodyTimes& row : source.analysis.timing.bodies)
        add(timed(
            {graph_number(trace, row.body), body_name(trace, row.body), row.passes_per_launch, row.between},
            row.pass));
}

void buffer_events(const TableSource& source, const RowSink& add) {
    const Trace& trace = source.subject.trace;
    const core::BufferHistories histories(trace);
    for (const core::BufferId id : histories.in_graphs()) {
        const core::Buffer& buffer = trace.buffers[id];
        if (source.subject.focus.process && source.subject.focus.process != buffer.process) continue;
        const Row common = {id.index, memory_kind_name(buffer.kind), fmt::format("{:#x}", buffer.address),
                            buffer.bytes};
        for (const core::BufferEvent& event : histories.of(id)) add(at_call(common, trace, event.evidence));
    }
}

constexpr std::array<DataTable, 14> kTables = {{
    {"processes",
     "process INTEGER, name TEXT, system_id INTEGER, gpu TEXT, round_ns INTEGER, graph_share REAL, idle_ns "
     "INTEGER",
     false, processes},
    {"findings",
     "finding INTEGER, id TEXT, severity TEXT, message TEXT, fix TEXT, graph INTEGER, place TEXT, start_ns "
     "INTEGER, nvtx_range TEXT",
     false, findings},
    {"evidence",
     "finding INTEGER, role TEXT, label TEXT, start_ns INTEGER, file TEXT, line INTEGER, function TEXT, "
     "source TEXT",
     false, evidence},
    {"segments", "segment TEXT, process INTEGER, kind TEXT, reason TEXT", true, segments},
    {"boundaries",
     "from_segment TEXT, to_segment TEXT, process INTEGER, place TEXT, next_round INTEGER, waiting_ns "
     "INTEGER, copies_ns INTEGER, eager_ns INTEGER, relaunch_ns INTEGER",
     true, boundaries},
    {"graphs",
     "graph INTEGER, process INTEGER, place TEXT, nodes INTEGER, edges INTEGER, capture_ns INTEGER, "
     "instantiation_ns INTEGER, first_launch_ns INTEGER, critical_path_ns INTEGER, eager_ns INTEGER",
     true, graphs},
    {"nodes",
     "graph INTEGER, node TEXT, kind TEXT, work TEXT, operator TEXT, place TEXT, sizes TEXT, kernel TEXT, "
     "critical INTEGER",
     true, nodes},
    {"edges", "graph INTEGER, from_node TEXT, to_node TEXT, programmatic INTEGER", false, edges},
    {"arguments", "graph INTEGER, node TEXT, argument TEXT, value TEXT, buffer INTEGER", false, arguments},
    {"stacks", "graph INTEGER, node TEXT, depth INTEGER, file TEXT, line INTEGER, function TEXT", false,
     stacks},
    {"operators", "operator TEXT, segment TEXT", true, operators},
    {"scopes", "scope TEXT, captured INTEGER", true, scopes},
    {"bodies", "graph INTEGER, body TEXT, passes_per_launch REAL, between_ns INTEGER", true, bodies},
    {"buffer_events",
     "buffer INTEGER, kind TEXT, address TEXT, bytes INTEGER, role TEXT, label TEXT, start_ns INTEGER, file "
     "TEXT, line INTEGER, function TEXT, source TEXT",
     false, buffer_events},
}};

}  // namespace

Cell::Cell(std::string_view value) : type(Type::text), text(printable(value)) {}

std::string DataTable::full_definition() const {
    return std::string(definition) + (timed ? ", runs INTEGER, count INTEGER, median_ns INTEGER, p99_ns "
                                              "INTEGER, total_ns INTEGER, share REAL, traced INTEGER"
                                            : "");
}

std::vector<std::string> DataTable::columns() const {
    const std::string text = ", " + full_definition();
    std::vector<std::string> names;
    for (size_t comma = 0; comma != std::string::npos; comma = text.find(',', comma + 1))
        names.push_back(text.substr(comma + 2, text.find(' ', comma + 2) - comma - 2));
    return names;
}

std::span<const DataTable> data_tables() { return kTables; }

const DataTable& data_table(std::string_view name) {
    const auto* table = std::ranges::find(kTables, name, &DataTable::name);
    if (table == kTables.end()) throw InputError("there is no table '{}'", printable(name));
    return *table;
}

}  // namespace graphlens::exporters
