#include <map>
#include <optional>

#include "core/checks/check.hpp"
#include "core/checks/support/access.hpp"

namespace graphlens::core::checks {
namespace {

/// Memory that a launch is known to touch.
struct Touch {
    uint64_t begin = 0;
    uint64_t end = 0;
    bool writes = false;
    const Binding* binding = nullptr;
    const Use* use = nullptr;
};

bool is_mutable_pointer(const Trace& trace, const Operation& operation, const Use& use) {
    return use.role == Use::Role::argument &&
           std::ranges::any_of(slots_of(trace, operation), [&](const Parameter& slot) {
               return slot.offset == use.position && slot.type == ParameterType::pointer;
           });
}

/// Of a kernel's buffer, only the address that it is given is certain: graphs may share one in slices.
Touch touch_of(const Trace& trace, const Facts& facts, const Binding& binding, const Use& use) {
    const Operation& operation = trace.operations[binding.operation];
    const Buffer& buffer = trace.buffers[use.buffer];
    const Access access = access_of(trace, operation, use);
    const bool temporary = buffer.backing && buffer.capture &&
                           buffer.capture == trace.graphs[trace.nodes[binding.node].graph].capture;
    if (temporary && access != Access::reads)
        return {buffer.address, buffer.address + buffer.bytes, true, &binding, &use};
    // What no eager work ever fills is scratch, which the graphs themselves must write.
    const bool scratch = access == Access::unknown && is_mutable_pointer(trace, operation, use) &&
                         !buffer.capture && facts.work_on(use.buffer).empty() &&
                         buffer.kind != MemoryKind::managed && !on_host(trace, use.buffer);
    return {use.address, use.address + std::max<uint64_t>(operation.bytes, 1),
            access == Access::writes || scratch, &binding, &use};
}

class Touches {
public:
    Touches(const Trace& trace, const Facts& facts) : trace_(trace), facts_(facts) {}

    /// Sorted by address.
    const std::vector<Touch>& of(LaunchId id) {
        const auto [known, added] = touches_.try_emplace(id);
        if (!added) return known->second;
        const Launch& launch = trace_.launches[id];
        for (const Binding& binding : trace_.executables[launch.executable].bindings) {
            if (!binding.operation || binding.from > launch.call.order || binding.until < launch.call.order)
                continue;
            for (const Use& use : trace_.operations[binding.operation].uses) {
                // The driver keeps apart the memory that graphs allocate.
                if (trace_.buffers[use.buffer].kind != MemoryKind::graph_owned)
                    known->second.push_back(touch_of(trace_, facts_, binding, use));
            }
        }
        std::ranges::sort(known->second, {}, &Touch::begin);
        return known->second;
    }

private:
    const Trace& trace_;
    const Facts& facts_;
    std::map<LaunchId, std::vector<Touch>> touches_;
};

/// A touch of each side that overlap, at least one of them a write.
std::optional<std::pair<Touch, Touch>> find_conflict(const std::vector<Touch>& left,
                                                     const std::vector<Touch>& right) {
    struct Side {
        std::span<const Touch> rest;
        Touch furthest;
        Touch furthest_write;
    };
    Side first{left};
    Side second{right};
    while (!first.rest.empty() || !second.rest.empty()) {
        const bool from_first =
            second.rest.empty() || (!first.rest.empty() && first.rest[0].begin <= second.rest[0].begin);
        Side& own = from_first ? first : second;
        const Side& other = from_first ? second : first;
        const Touch& next = own.rest[0];
        const Touch& rival = next.writes ? other.furthest : other.furthest_write;
        if (rival.end > next.begin) return from_first ? std::pair(next, rival) : std::pair(rival, next);
        if (next.end > own.furthest.end) own.furthest = next;
        if (next.writes && next.end > own.furthest_write.end) own.furthest_write = next;
        own.rest = own.rest.subspan(1);
    }
    return std::nullopt;
}

Finding racing_launches(const Trace& trace, const Unordered::Launches& pair, const Touch& earlier,
                        const Touch& later) {
    const Launch& first = trace.launches[pair.earlier];
    const Launch& second = trace.launches[pair.later];
    const Buffer& buffer = trace.buffers[later.use->buffer];
    return {
        .severity = Severity::warning,
        .message = fmt::format(
            "{} and {} are launched with no order between them, and one of them writes memory that both use",
            graph_name(trace, first.graph), graph_name(trace, second.graph)),
        .fix = in_private_pool(trace, buffer)
                   ? "give graphs that run side by side a pool each, or replay them on one stream"
                   : "give each graph its own buffer, or order the launches with an event or by using one "
                     "stream",
        .evidence = {{"launch", graph_name(trace, second.graph) + " launched here", second.call},
                     {"launch",
                      graph_name(trace, first.graph) +
                          " launched here, on another stream, and not waited for",
                      first.call},
                     node_evidence(trace, *later.binding, later.use),
                     node_evidence(trace, *earlier.binding, earlier.use),
                     {"allocation", buffer_name(buffer) + " allocated here", buffer.allocated}},
        .graph = second.graph,
        .nodes = {later.binding->node, earlier.binding->node},
        .buffers = {later.use->buffer}};
}

Finding shared_between_threads(const Trace& trace, GraphId graph, const std::string& how, Evidence later,
                               const Call& earlier) {
    later.label += ", by " + thread_name(trace, later.call.thread);
    return {
        .severity = Severity::warning,
        .message = fmt::format("two threads drive {} at once: {}", graph_name(trace, graph), how),
        .fix =
            "give each thread its own executable graph and buffers, or hold one lock from filling the inputs "
            "until the outputs are read",
        .evidence = {std::move(later),
                     {"rival",
                      fmt::format("{} by {}", call_name(trace, earlier), thread_name(trace, earlier.thread)),
                      earlier}},
        .graph = graph};
}

/// The first call on an executable graph that began while another thread's was under way.
std::optional<Finding> overlapping_calls(const Trace& trace, const Executable& executable,
                                         std::vector<const Call*> calls) {
    for (const LaunchId launch : executable.launches) calls.push_back(&trace.launches[launch].call);
    for (const Binding& binding : executable.bindings) {
        if (binding.patch) calls.push_back(&binding.patch);
    }
    if (executable.destroyed) calls.push_back(&executable.destroyed);
    std::ranges::sort(calls, {}, &Call::start);
    const Call* longest = nullptr;
    for (const Call* call : calls) {
        if (longest != nullptr && call->start < longest->end && call->thread != longest->thread) {
            return shared_between_threads(
                trace, executable.graph, "their calls overlap, and graph objects are not thread-safe",
                {"launch", call_name(trace, *call) + " began before the other returned", *call}, *longest);
        }
        if (longest == nullptr || call->end > longest->end) longest = call;
    }
    return std::nullopt;
}

}  // namespace

Findings replay_race(const Trace& trace, const Facts& facts) {
    Findings findings;
    std::map<ExecutableId, std::vector<const Call*>> updates;
    for (const Update& update : trace.updates) updates[update.executable].push_back(&update.call);
    std::vector<bool> reported(trace.executables.size());
    for (const ExecutableId id : trace.executables.ids()) {
        auto finding = overlapping_calls(trace, trace.executables[id], std::move(updates[id]));
        if (finding) findings.push_back(std::move(*finding));
        reported[id.index] = finding.has_value();
    }
    Touches touches(trace, facts);
    for (const Unordered::Launches& pair : facts.unordered.launches) {
        if (const auto conflict = find_conflict(touches.of(pair.earlier), touches.of(pair.later))) {
            findings.push_back(racing_launches(trace, pair, conflict->first, conflict->second));
            reported[trace.launches[pair.earlier].executable.index] =
                reported[trace.launches[pair.later].executable.index] = true;
        }
    }
    for (const auto& [earlier, later] : facts.unordered.writes) {
        const Launch& launch = trace.launches[earlier];
        const Operation& write = trace.operations[trace.work[later].operation];
        if (reported[launch.executable.index] ||
            !find_conflict(touches.of(earlier), {{write.destination, write.destination + write.bytes, true}}))
            continue;
        reported[launch.executable.index] = true;
        findings.push_back(shared_between_threads(
            trace, launch.graph, "one writes its buffer while the other's launch may still run",
            {"write", "written here", trace.work[later].call}, launch.call));
    }
    return findings;
}

}  // namespace graphlens::core::checks
