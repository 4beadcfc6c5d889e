#include "exporters/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"

namespace graphlens::exporters {
namespace {

std::string dimensions(const std::array<uint32_t, 3>& size) {
    if (size[2] != 1) return fmt::format("({},{},{})", size[0], size[1], size[2]);
    return size[1] != 1 ? fmt::format("({},{})", size[0], size[1]) : std::to_string(size[0]);
}

}  // namespace

std::string finding_title(const core::Finding& finding) {
    return fmt::format("{}[{}]", core::severity_name(finding.severity), finding.id);
}

std::string wall_clock(const core::Trace& trace, core::Time time) {
    const int64_t milliseconds = (trace.unix_start + time) / 1'000'000;
    const time_t seconds = milliseconds / 1000;
    tm date{};
    gmtime_r(&seconds, &date);
    return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", date.tm_year + 1900, date.tm_mon + 1,
                       date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec, milliseconds % 1000);
}

std::string scope_path(const core::Trace& trace, core::ScopeId scope) {
    std::vector<core::ScopeId> scopes;
    for (; scope; scope = trace.scopes[scope].parent) scopes.push_back(scope);
    std::string path;
    for (auto at = scopes.rbegin(); at != scopes.rend(); ++at) {
        path.append(path.empty() ? "" : " > ").append(trace.scopes[*at].name);
    }
    return path;
}

std::string node_path(const core::Trace& trace, core::NodeId node) {
    const core::Node& self = trace.nodes[node];
    const core::NodeId owner = trace.graphs[self.graph].owner;
    if (!owner) return std::to_string(self.index);
    const auto& bodies = trace.nodes[owner].bodies;
    const auto body = std::find(bodies.begin(), bodies.end(), self.graph) - bodies.begin();
    return fmt::format("{}{}.{}", node_path(trace, owner), bodies.size() > 1 ? fmt::format("[{}]", body) : "",
                       self.index);
}

std::string launch_sizes(const core::Operation& operation) {
    if (operation.grid[0] == 0) return {};
    return fmt::format("<<<{}, {}>>>", dimensions(operation.grid), dimensions(operation.block));
}

std::string argument_label(const core::Trace& trace, const core::Operation& operation,
                           const core::Parameter& slot) {
    if (!slot.name.empty()) return slot.name;
    const std::string name = core::checks::argument_name(trace, operation, slot.offset);
    return name.substr(0, name.find(", "));
}

std::string_view segment_kind_name(core::Segment::Kind kind) {
    return kind == core::Segment::Kind::graph ? "graph" : "eager";
}

std::string graph_summary(const core::Trace& trace, core::GraphId graph) {
    std::string text = fmt::format("graph {}: {}, {}", trace.graphs[graph].number,
                                   count_of(core::all_nodes(trace, graph).size(), "node"),
                                   count_of(core::count_edges(trace, graph), "edge"));
    if (trace.graphs[graph].unfinished) return text + ", capture failed or never ended";
    if (trace.origin != core::Trace::Origin::recording) return text;
    return text + ", " + count_of(trace.graphs[graph].launches, "launch");
}

std::string percent(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string segment_or_place(const core::Trace& trace, const core::Call& call) {
    for (const auto category : {annotations::Category::eager_segment, annotations::Category::graph_segment}) {
        const core::ScopeId scope = core::enclosing(trace, call.scope, category);
        if (scope)
            return trace.scopes[scope].name.substr(
                0, trace.scopes[scope].name.find(annotations::kReasonSeparator));
    }
    return core::place_or_thread(trace, call);
}

std::string process_name(const core::Trace& trace, core::ProcessId process) {
    const core::Process& own = trace.processes[process];
    if (own.rank >= 0 && std::ranges::count(trace.processes, own.rank, &core::Process::rank) == 1)
        return fmt::format("rank {}", own.rank);
    if (!own.source.empty() && std::ranges::count(trace.processes, own.source, &core::Process::source) == 1)
        return own.source;
    return fmt::format("{}{}{} {}", own.source, own.source.empty() ? "" : ": ", base_name(own.program),
                       own.system_id);
}

std::string body_name(const core::Trace& trace, core::GraphId body) {
    const core::NodeId id = trace.graphs[body].owner;
    const core::Node& owner = trace.nodes[id];
    const std::string name =
        fmt::format("{} at node {}", trace.operations[owner.operation].detail, node_path(trace, id));
    return owner.bodies.size() == 1
               ? name
               : fmt::format("{}, body {}", name,
                             std::ranges::find(owner.bodies, body) - owner.bodies.begin());
}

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

}  // namespace graphlens::exporters
