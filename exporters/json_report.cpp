#include "exporters/json_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <array>
#include <map>

#include "core/analysis/outcome.hpp"
#include "core/analysis/timing.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::BufferId;
using core::Call;
using core::Finding;
using core::GraphId;
using core::NodeId;
using core::StackId;
using Json = nlohmann::ordered_json;

template <class Rows, class Convert>
Json array_of(const Rows& rows, Convert convert) {
    Json array = Json::array();
    for (const auto& row : rows) array.push_back(convert(row));
    return array;
}

/// As text, because many readers of JSON round numbers above 2^53.
std::string address(uint64_t value) { return fmt::format("{:#x}", value); }

std::string_view memory_kind_name(core::MemoryKind kind) {
    using enum core::MemoryKind;
    switch (kind) {
        case device: return "device";
        case stream_ordered: return "stream-ordered";
        case mapped: return "mapped";
        case managed: return "managed";
        case pinned: return "pinned";
        case registered: return "registered";
        case graph_owned: return "graph-owned";
        case torch_block: return "torch-block";
        case cupy_block: return "cupy-block";
        case announced_block: return "announced-block";
        case pageable: return "pageable";
        case stack_frame: return "stack-frame";
    }
    return "unknown";
}

Json times(const core::Times& time) {
    if (!time) return nullptr;
    return {{"count", time.count},
            {"median_ns", time.median},
            {"p99_ns", time.p99},
            {"total_ns", time.total},
            {"share", time.share}};
}

class Report {
public:
    explicit Report(const core::Trace& trace) : trace_(trace), timing_(core::analyze_timing(trace)) {}

    Json whole(const std::vector<Finding>& findings) const {
        constexpr std::array kOrigins = {"recording", "dot", "plan"};
        Json json;
        json["source"] = kOrigins.at(static_cast<size_t>(trace_.origin));
        json["findings"] = array_of(findings, [&](const Finding& row) { return finding(row); });
        json["outcome"] = outcome();
        json["coverage"] = coverage();
        json["buffers"] = buffers(findings);
        json["segments"] = array_of(trace_.segments.ids(), [&](core::SegmentId id) { return segment(id); });
        json["graphs"] = array_of(outermost_graphs(trace_), [&](GraphId id) { return graph(id); });
        json["operators"] = array_of(timing_.operators, [&](const core::OperatorTimes& op) {
            return Json{{"name", op.name},
                        {"segment", op.segment ? Json(trace_.segments[op.segment].name) : Json()},
                        {"time", times(op.times)}};
        });
        return json;
    }

private:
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
        json["evidence"] = evidence_list(row.evidence);
        return json;
    }

    Json outcome() const {
        return {{"exit_status", trace_.exit_status ? Json(*trace_.exit_status) : Json()},
                {"failures", array_of(core::failed_outcomes(trace_), [&](const core::Outcome& failure) {
                     return Json{{"message", failure.message}, {"evidence", evidence_list(failure.evidence)}};
                 })}};
    }

    Json coverage() const {
        Json json{{"duration_ns", trace_.duration},
                  {"captures", trace_.captures.size()},
                  {"launches", trace_.launches.size()}};
        json["processes"] = array_of(trace_.processes, [](const core::Process& process) {
            return Json{{"id", process.system_id}, {"program", process.program}, {"gpu", process.gpu}};
        });
        json["gaps"] = array_of(trace_.gaps, [](const core::Gap& gap) {
            return Json{{"message", gap.message}, {"hides_faults", gap.hides_faults}};
        });
        return json;
    }

    /// The allocation, the nodes and patches that took the address, and the free, of each buffer in a
    /// finding.
    std::map<BufferId, std::vector<core::Evidence>> histories(const std::vector<Finding>& findings) const {
        std::map<BufferId, std::vector<core::Evidence>> events;
        for (const Finding& row : findings) {
            for (const BufferId id : row.buffers) events[id];
        }
        const auto add_uses = [&](const char* role, NodeId id, core::OperationId operation,
                                  const Call& call) {
            for (const core::Use& use : trace_.operations[operation].uses) {
                const auto history = events.find(use.buffer);
                if (history == events.end()) continue;
                history->second.push_back(
                    {role,
                     fmt::format("node {} of graph {} holds {}", node_path(trace_, id),
                                 number_of(trace_.nodes[id].graph), address(use.address)),
                     call});
            }
        };
        for (const NodeId id : trace_.nodes.ids())
            add_uses("capture", id, trace_.nodes[id].operation, trace_.nodes[id].origin);
        for (const core::Executable& executable : trace_.executables) {
            for (const core::Binding& binding : executable.bindings) {
                if (binding.patch && binding.operation)
                    add_uses("patch", binding.node, binding.operation, binding.patch);
            }
        }
        for (auto& [id, history] : events) {
            const core::Buffer& buffer = trace_.buffers[id];
            if (buffer.allocated)
                history.insert(history.begin(), {"allocation", "allocated", buffer.allocated});
            if (buffer.freed) history.push_back({"free", "freed", buffer.freed});
            std::ranges::stable_sort(history, {},
                                     [](const core::Evidence& event) { return event.call.order; });
        }
        return events;
    }

    Json buffers(const std::vector<Finding>& findings) const {
        return array_of(histories(findings), [&](const auto& entry) {
            const core::Buffer& buffer = trace_.buffers[entry.first];
            return Json{{"id", entry.first.index},
                        {"kind", memory_kind_name(buffer.kind)},
                        {"address", address(buffer.address)},
                        {"bytes", buffer.bytes},
                        {"history", evidence_list(entry.second)}};
        });
    }

    Json segment(core::SegmentId id) const {
        const core::Segment& row = trace_.segments[id];
        return {{"name", row.name},
                {"kind", segment_kind_name(row.kind)},
                {"reason", row.reason},
                {"graphs", array_of(row.graphs, [&](GraphId graph_id) { return number_of(graph_id); })},
                {"steps", array_of(row.steps, [](const core::EagerStep& step) { return step.name; })},
                {"runs", row.runs},
                {"time", times(timing_.of(id))}};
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
        json["time"] = times(timing_.of(id));
        return json;
    }

    Json graph(GraphId id) const {
        const core::Graph& row = trace_.graphs[id];
        const std::vector<NodeId> nodes = core::all_nodes(trace_, id);
        return {{"number", row.number},
                {"nodes", nodes.size()},
                {"edges", core::count_edges(trace_, id)},
                {"launches", row.launches},
                {"unfinished", row.unfinished},
                {"time", times(timing_.of(id))},
                {"node_list", array_of(nodes, [&](NodeId node_id) { return node(node_id); })}};
    }

    const core::Trace& trace_;
    core::Timing timing_;
};

}  // namespace

void write_json_report(const core::Trace& trace, const std::vector<Finding>& findings, std::ostream& out) {
    out << Report(trace).whole(findings).dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace graphlens::exporters
