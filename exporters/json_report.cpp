#include "exporters/json_report.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "core/analysis/buffer_history.hpp"
#include "core/analysis/outcome.hpp"
#include "core/analysis/processes.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/json_stream.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::BufferId;
using core::Call;
using core::Finding;
using core::GraphId;
using core::NodeId;
using core::StackId;

/// As text, because many readers of JSON round numbers above 2^53.
std::string address(uint64_t value) { return fmt::format("{:#x}", value); }

Json host_costs(const core::HostCosts& costs) {
    return {{"capture", times_json(costs.capture)},
            {"instantiation", times_json(costs.instantiation)},
            {"update", times_json(costs.update)},
            {"first_launch", times_json(costs.first_launch)},
            {"launch", times_json(costs.launch)}};
}

Json process_number(core::ProcessId process) { return process ? Json(process.index + 1) : Json(); }

class Report {
public:
    explicit Report(const Subject& subject)
        : subject_(subject), trace_(subject.trace), analysis_(core::analyze(trace_, subject.focus)) {}

    void write(JsonStream& stream) const {
        stream.object(head(), [&] {
            stream.array("graphs", core::graphs_in_focus(trace_, subject_.focus),
                         [&](GraphId id) { write_graph(stream, id); });
            stream.array("operators", timing_.operators, [&](const core::OperatorTimes& op) {
                stream.row({{"name", op.name},
                            {"segment", segment_name(op.segment)},
                            {"time", times_json(op.times)}});
            });
            stream.array("scopes", timing_.scopes, [&](const core::ScopeTimes& row) {
                stream.row({{"name", scope_path(trace_, row.scope)},
                            {"captured", row.captured},
                            {"time", times_json(row.times)}});
            });
        });
    }

private:
    /// All but the arrays that grow with the number of nodes.
    Json head() const {
        constexpr std::array kOrigins = {"recording", "dot", "plan"};
        const std::vector<Finding> findings = subject_.findings();
        Json json;
        json["source"] = kOrigins.at(static_cast<size_t>(trace_.origin));
        json["passed"] = subject_.judgement.passes(trace_);
        json["findings"] = array_of(findings, [&](const Finding& row) { return finding(row); });
        add_rules(json);
        json["outcome"] = outcome();
        json["coverage"] = coverage();
        json["buffers"] = buffers(findings);
        json["gpu"] = gpu_use();
        add_processes(json);
        json["host_costs"] = host_costs(analysis_.costs.all);
        const std::vector<core::ProcessId> owners = core::segment_processes(trace_);
        json["segments"] = array_of(core::segments_in_focus(trace_, subject_.focus),
                                    [&](core::SegmentId id) { return segment(id, owners[id.index]); });
        json["boundaries"] =
            array_of(analysis_.boundaries, [&](const core::Boundary& row) { return boundary(row); });
        json["bodies"] = array_of(timing_.bodies, [&](const core::BodyTimes& row) {
            return Json{{"graph", number_of(row.body)},
                        {"body", body_name(trace_, row.body)},
                        {"passes_per_launch", row.passes_per_launch},
                        {"between_ns", row.between},
                        {"time", times_json(row.pass)}};
        });
        return json;
    }

    /// The frames from `from` up to, and without, `until`.
    Json frames(StackId from, StackId until) const {
        Json list = Json::array();
        for (; from != until; from = trace_.stacks[from].caller) {
            const core::Frame& frame = trace_.frames[trace_.stacks[from].frame];
            Json json{{"function", frame.function},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"source", frame.source_text}};
            if (!frame.binary.empty())
                json.update({{"binary", frame.binary}, {"offset", address(frame.offset)}});
            if (!frame.torch_module.empty()) json["module"] = frame.torch_module;
            list.push_back(std::move(json));
        }
        return list;
    }

    /// Adds when the call was made.
    void add_moment(Json& json, const Call& call) const {
        json["time"] = call ? Json(wall_clock(trace_, call.start)) : Json();
        json["elapsed_ns"] = call ? Json(call.start) : Json();
        json["nvtx_range"] = scope_path(trace_, call.scope);
    }

    Json evidence(const core::Evidence& item) const {
        const Call& call = item.call;
        Json json{{"role", item.role}, {"label", item.label}, {"api", core::api_of(trace_, call)}};
        add_moment(json, call);
        if (const core::ProcessId process = core::process_of(trace_, call)) {
            json["process"] = trace_.processes[process].system_id;
            json["thread"] = trace_.threads[call.thread].system_id;
        }
        const StackId shown = core::shown_part(trace_, call.stack);
        json["in_garbage_collector"] = core::in_garbage_collector(trace_, call);
        json["stack"] = frames(shown, {});
        json["folded"] = frames(call.stack, shown);
        return json;
    }

    Json evidence_list(const std::vector<core::Evidence>& items) const {
        return array_of(items, [&](const core::Evidence& item) { return evidence(item); });
    }

    uint32_t number_of(GraphId id) const { return trace_.graphs[core::top_graph(trace_, id)].number; }

    Json finding(const Finding& row) const {
        Json json{{"id", row.id},
                  {"severity", core::severity_name(row.severity)},
                  {"message", row.message},
                  {"fix", row.fix}};
        add_moment(json, row.evidence.at(0).call);
        json["graph"] = row.graph ? Json(number_of(row.graph)) : Json();
        json["nodes"] = array_of(row.nodes, [&](NodeId id) { return node_path(trace_, id); });
        json["buffers"] = array_of(row.buffers, [](BufferId id) { return id.index; });
        json["processes"] = array_of(row.processes, process_number);
        json["evidence"] = evidence_list(row.evidence);
        return json;
    }

    Json outcome() const {
        return {{"exit_status", or_null(trace_.exit_status)},
                {"failures", array_of(core::failed_outcomes(trace_), [&](const core::Outcome& failure) {
                     return Json{{"message", failure.message}, {"evidence", evidence_list(failure.evidence)}};
                 })}};
    }

    Json coverage() const {
        Json json{{"duration_ns", trace_.duration},
                  {"captures", trace_.captures.size()},
                  {"launches", trace_.launches.size()}};
        json["processes"] = array_of(trace_.processes, [](const core::Process& process) {
            return Json{{"id", process.system_id},
                        {"program", process.program},
                        {"gpu", process.gpu},
                        {"rank", process.rank >= 0 ? Json(process.rank) : Json()},
                        {"source", process.source}};
        });
        json["gaps"] = array_of(trace_.gaps, [](const core::Gap& gap) {
            return Json{{"message", gap.message}, {"hides_faults", gap.hides_faults}};
        });
        return json;
    }

    void add_rules(Json& json) const {
        const core::Judgement& judgement = subject_.judgement;
        json["suppressed"] = array_of(judgement.suppressed, [&](const core::SuppressedFinding& row) {
            Json own = finding(row.finding);
            own["suppressed_by"] = row.by.where;
            return own;
        });
        json["unused_suppressions"] =
            array_of(judgement.unused_suppressions, [](const core::Suppression& row) { return row.where; });
        json["budgets"] = array_of(judgement.budgets, [](const core::BudgetResult& row) {
            return Json{{"name", row.name},
                        {"limit", row.limit},
                        {"value", row.value},
                        {"met", row.met},
                        {"message", row.message}};
        });
    }

    Json buffers(const std::vector<Finding>& findings) const {
        std::set<BufferId> ids;
        for (const Finding& row : findings) ids.insert(row.buffers.begin(), row.buffers.end());
        if (ids.empty()) return Json::array();
        const core::BufferHistories histories(trace_);
        return array_of(ids, [&](BufferId id) {
            const core::Buffer& buffer = trace_.buffers[id];
            return Json{{"id", id.index},
                        {"kind", memory_kind_name(buffer.kind)},
                        {"address", address(buffer.address)},
                        {"bytes", buffer.bytes},
                        {"history", array_of(histories.of(id), [&](const core::BufferEvent& event) {
                             return evidence(event.evidence);
                         })}};
        });
    }

    Json gpu_use() const {
        const core::GpuUse& use = analysis_.gpu;
        const core::Sampling& sampling = timing_.sampling;
        Json json{{"share_in_graphs", or_null(use.share_in_graphs())},
                  {"share_is_of", use.by_time ? "time" : "operations"},
                  {"in_graphs_ns", use.in_graphs},
                  {"eager_ns", use.eager},
                  {"graph_operations", use.graph_operations},
                  {"eager_operations", use.eager_operations},
                  {"elapsed_ns", use.elapsed},
                  {"idle_ns", use.idle}};
        json["longest_gaps"] = array_of(use.longest_gaps, [&](const core::IdleGap& gap) {
            return Json{{"start_ns", gap.span.start},
                        {"duration_ns", gap.span.duration()},
                        {"ended_by", core::api_of(trace_, gap.next)},
                        {"place", core::place_of(trace_, gap.next)}};
        });
        json["sampling"] = {{"launches", sampling.launches},
                            {"timed_launches", sampling.timed_launches},
                            {"traced_launches", sampling.traced_launches},
                            {"eager_work", sampling.eager_work},
                            {"timed_eager_work", sampling.timed_eager_work},
                            {"slowdown", sampling.slowdown > 0 ? Json(sampling.slowdown) : Json()}};
        return json;
    }

    void add_processes(Json& json) const {
        json["processes"] = array_of(
            core::rank_processes(trace_, analysis_, subject_.focus), [&](const core::ProcessTimes& row) {
                const auto round = std::ranges::find(analysis_.rounds, row.process, &core::Round::process);
                const auto segments =
                    round != analysis_.rounds.end() ? round->segments : std::vector<core::SegmentId>();
                return Json{{"number", process_number(row.process)},
                            {"name", process_name(trace_, row.process)},
                            {"round", times_json(row.round)},
                            {"round_segments",
                             array_of(segments, [&](core::SegmentId id) { return segment_name(id); })},
                            {"share_in_graphs", or_null(row.gpu.share_in_graphs())},
                            {"idle_ns", row.gpu.idle}};
            });
    }

    Json segment_name(core::SegmentId id) const { return id ? Json(trace_.segments[id].name) : Json(); }

    Json boundary(const core::Boundary& row) const {
        Json json{{"from", segment_name(row.from)},
                  {"to", segment_name(row.to)},
                  {"eager", segment_name(row.eager)},
                  {"process", process_number(core::process_of(trace_, row.cause))},
                  {"place", core::place_or_thread(trace_, row.cause)},
                  {"next_round", row.next_round},
                  {"crossings", row.cost.runs},
                  {"time", times_json(row.cost)}};
        if (row.cost)
            json.update({{"waiting_ns", row.waiting},
                         {"copies_ns", row.copies},
                         {"eager_ns", row.eager_work},
                         {"relaunch_ns", row.relaunch}});
        return json;
    }

    Json segment(core::SegmentId id, core::ProcessId process) const {
        const core::Segment& row = trace_.segments[id];
        return {{"name", row.name},
                {"process", process_number(process)},
                {"kind", segment_kind_name(row.kind)},
                {"reason", row.reason},
                {"graphs", array_of(row.graphs, [&](GraphId graph_id) { return number_of(graph_id); })},
                {"steps", array_of(row.steps, [](const core::EagerStep& step) { return step.name; })},
                {"runs", row.runs},
                {"time", times_json(timing_.of(id))}};
    }

    Json node(NodeId id) const {
        const core::Node& row = trace_.nodes[id];
        const core::Operation& operation = trace_.operations[row.operation];
        Json json{{"node", node_path(trace_, id)},
                  {"kind", core::kind_name(operation.kind)},
                  {"work", core::describe(trace_, operation)},
                  {"operator", core::operator_name(trace_, row.origin)},
                  {"place", core::place_of(trace_, row.origin)}};
        if (operation.kernel) json["kernel"] = trace_.kernels[operation.kernel].name;
        if (operation.grid[0] != 0) json.update({{"grid", operation.grid}, {"block", operation.block}});
        json["time"] = times_json(timing_.of(id));
        return json;
    }

    void write_graph(JsonStream& stream, GraphId id) const {
        const core::Graph& row = trace_.graphs[id];
        const std::vector<NodeId> nodes = core::all_nodes(trace_, id);
        const core::CriticalPath path = core::critical_path(trace_, timing_, id);
        const Json figures{
            {"number", row.number},
            {"process", process_number(core::process_of(trace_, row.origin))},
            {"nodes", nodes.size()},
            {"edges", core::count_edges(trace_, id)},
            {"launches", row.launches},
            {"unfinished", row.unfinished},
            {"time", times_json(timing_.of(id))},
            {"traced_time", times_json(timing_.traced_graphs[id.index])},
            {"eager_time", times_json(analysis_.eager_time(id))},
            {"host_costs", host_costs(analysis_.costs.by_graph[id.index])},
            {"critical_path",
             {{"length_ns", path.length},
              {"work_ns", path.work},
              {"nodes", array_of(path.nodes, [&](NodeId on_path) { return node_path(trace_, on_path); })}}}};
        stream.object(
            figures, [&] { stream.array("node_list", nodes, [&](NodeId next) { stream.row(node(next)); }); });
    }

    const Subject& subject_;
    const core::Trace& trace_;
    core::Analysis analysis_;
    const core::Timing& timing_ = analysis_.timing;
};

}  // namespace

void write_json_report(const Subject& subject, std::ostream& out) {
    JsonStream stream(out);
    Report(subject).write(stream);
    out << '\n';
}

}  // namespace graphlens::exporters
