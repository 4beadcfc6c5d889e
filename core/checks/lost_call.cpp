#include "core/checks/check.hpp"
#include "core/model/status.hpp"

namespace graphlens::core::checks {
namespace {

bool asks_for_work(const Trace& trace, const Failure& failure) {
    if (status::is_gpu_fault(failure.status)) return false;
    if (!failure.operation) {
        return starts_with_any(api_of(trace, failure.call),
                               {"cudaMemcpy", "cuMemcpy", "cudaMemset", "cuMemset", "cudaLaunch", "cuLaunch",
                                "cudaGraphLaunch", "cuGraphLaunch", "cudaMemPrefetch", "cuMemPrefetch"});
    }
    // An empty grid is refused too, and would have done nothing.
    const Operation& operation = trace.operations[failure.operation];
    return operation.kind != NodeKind::kernel || std::ranges::count(operation.grid, 0U) == 0;
}

bool on_capturing_stream(const Capture& capture, StreamId stream) {
    return !stream || stream == capture.stream ||
           std::ranges::count(capture.forks, stream, &Fork::stream) > 0;
}

/// Whether the program, or a library that it called, got the same work captured in another way.
bool retried(const Trace& trace, const Facts& facts, const Capture& capture, const Failure& failure) {
    const Node* next = nullptr;
    for (const NodeId id : trace.graphs[capture.graph].nodes) {
        const Node& node = trace.nodes[id];
        if (node.origin.thread != failure.call.thread || node.origin.order < failure.call.order) continue;
        if (next == nullptr || node.origin.order < next->origin.order) next = &node;
    }
    if (next == nullptr) return false;
    if (next->origin.stack != failure.call.stack && facts.site(next->origin) == facts.site(failure.call))
        return true;
    if (!failure.operation) return false;
    const Operation& wanted = trace.operations[failure.operation];
    const Operation& captured = trace.operations[next->operation];
    if (wanted.kernel)
        return wanted.kernel == captured.kernel &&
               (wanted.block != captured.block || wanted.shared_bytes != captured.shared_bytes);
    return wanted.destination != 0 && wanted.destination == captured.destination &&
           wanted.source == captured.source;
}

}  // namespace

Findings lost_call(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const Capture& capture : trace.captures) {
        if (!succeeded(capture)) continue;
        for (const Failure& failure : rows_between(trace.failures, capture.begin.order, capture.end.order)) {
            if (!capture.involves(failure.call.thread) || !on_capturing_stream(capture, failure.stream) ||
                !asks_for_work(trace, failure) || retried(trace, facts, capture, failure)) {
                continue;
            }
            const std::string name = call_name(trace, failure.call);
            findings.push_back(
                {.message = fmt::format("{} failed while the capture stayed valid, so {} lacks that work",
                                        name, graph_name(trace, capture.graph)),
                 .fix = failure.status == status::kCaptureUnsupported
                            ? "this call cannot be captured: use one that can, such as a cudaMemcpyAsync for "
                              "each copy, and check its status"
                            : "correct the call's arguments, and check its status (after a kernel launch, "
                              "with cudaGetLastError)",
                 .evidence = {{"offender", name + " " + failure_words(failure), failure.call},
                              capture_began(capture)},
                 .graph = capture.graph});
        }
    }
    return findings;
}

}  // namespace graphlens::core::checks
