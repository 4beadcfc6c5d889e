#include "core/checks/check.hpp"

namespace graphlens::core::checks {
namespace {

std::string fix_for(const Trace& trace, const StaleUse& stale) {
    const Buffer& buffer = trace.buffers[stale.use.buffer];
    if (buffer.kind == MemoryKind::graph_owned)
        return "launch the graph that allocates this buffer again first, or free it only after the last "
               "launch";
    if (buffer.kind == MemoryKind::mapped) return "map memory at this address again before the launch";
    switch (dialect_of(trace, buffer.allocated)) {
        case Dialect::pytorch:
            return "keep this tensor alive as long as the graph and write into it with tensor.copy_(...), or "
                   "capture again";
        case Dialect::other_python:
            return "keep this array alive as long as the graph and write into it in place, or capture again";
        default:
            return "keep the buffer until the graph's last launch. If it has to move, patch the node, update "
                   "the graph or capture again";
    }
}

}  // namespace

Findings freed_address(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const StaleUse& stale : facts.stale_uses) {
        if (stale.copied_on_host) continue;
        const Buffer& buffer = trace.buffers[stale.use.buffer];
        const GraphId graph = trace.launches[stale.launch].graph;
        Finding finding{
            .message = graph_name(trace, graph) + " was launched after memory that it uses was freed",
            .fix = fix_for(trace, stale),
            .evidence = {{"allocation", "allocated here", buffer.allocated},
                         node_evidence(trace, *stale.binding, &stale.use),
                         launch_evidence(trace, stale.launch, stale.launches)},
            .graph = graph,
            .nodes = {stale.binding->node},
            .buffers = {stale.use.buffer}};
        if (stale.freed.stack)
            finding.evidence.insert(finding.evidence.begin(),
                                    {"free", buffer_name(buffer) + " freed here", stale.freed});
        if (stale.successor) {
            finding.evidence.insert(
                finding.evidence.end() - 1,
                {"reuse", "its address was handed out again here", trace.buffers[stale.successor].allocated});
            finding.buffers.push_back(stale.successor);
        }
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace graphlens::core::checks
