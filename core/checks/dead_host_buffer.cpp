#include "core/checks/check.hpp"

namespace graphlens::core::checks {
namespace {

const char* fate_of(const Buffer& buffer, const StaleUse& stale) {
    if (buffer.kind == MemoryKind::stack_frame) return "a variable of a function that has returned";
    if (buffer.kind == MemoryKind::registered) return "host memory that is no longer registered";
    return stale.freed.stack ? "host memory that was freed" : "host memory that was handed out again";
}

bool holds_pointers(const Trace& trace, const Operation& copy) {
    return std::ranges::any_of(trace.host_samples, [&](const HostSample& sample) {
        return sample.address == copy.source && !sample.pointers.empty();
    });
}

}  // namespace

Findings dead_host_buffer(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const StaleUse& stale : facts.stale_uses) {
        if (!stale.copied_on_host) continue;
        const Buffer& buffer = trace.buffers[stale.use.buffer];
        const GraphId graph = trace.launches[stale.launch].graph;
        const bool uploads = stale.use.role == Use::Role::source;
        const char* action = !uploads ? "copies into"
                             : holds_pointers(trace, trace.operations[stale.binding->operation])
                                 ? "copies a table of pointers from"
                                 : "copies from";
        const Evidence copy = node_evidence(trace, *stale.binding, &stale.use);
        Finding finding{
            .message = fmt::format("{} {} {}", graph_name(trace, graph), action, fate_of(buffer, stale)),
            .fix = dialect_of(trace, copy.call) == Dialect::pytorch
                       ? "keep the host tensor alive as long as the graph, or copy it to the GPU once, "
                         "before the capture"
                       : "a graph keeps the address, not the contents: use pinned memory that lives as long "
                         "as the graph, or make "
                         "the copy outside the capture",
            .evidence = {copy},
            .graph = graph,
            .nodes = {stale.binding->node},
            .buffers = {stale.use.buffer}};
        if (buffer.allocated.stack) {
            const char* origin =
                buffer.kind == MemoryKind::stack_frame ? " lay in this function's frame" : " allocated here";
            finding.evidence.push_back({"allocation", buffer_name(buffer) + origin, buffer.allocated});
        }
        if (stale.freed.stack) finding.evidence.push_back({"free", "released here", stale.freed});
        if (stale.successor && trace.buffers[stale.successor].allocated.stack) {
            finding.evidence.push_back(
                {"reuse", "its address was handed out again here", trace.buffers[stale.successor].allocated});
        }
        finding.evidence.push_back(launch_evidence(trace, stale.launch, stale.launches));
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace graphlens::core::checks
