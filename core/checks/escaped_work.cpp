#include <map>
#include <set>

#include "core/checks/check.hpp"
#include "core/checks/support/access.hpp"

namespace graphlens::core::checks {
namespace {

/// How one capture's nodes use a buffer.
struct Held {
    NodeId node;
    const Use* use = nullptr;
    Order first_use = kNever;
    Order first_write = kNever;
};

class Judge {
public:
    Judge(const Trace& trace, const Facts& facts, CaptureId capture)
        : trace_(trace), facts_(facts), id_(capture), capture_(trace.captures[capture]) {
        for (const NodeId id : all_nodes(trace, capture_.graph)) {
            const Node& node = trace.nodes[id];
            const Operation& operation = trace.operations[node.operation];
            for (const Use& use : operation.uses) {
                Held& held = held_.try_emplace(use.buffer, Held{id, &use}).first->second;
                held.first_use = std::min(held.first_use, node.origin.order);
                if (access_of(trace, operation, use) != Access::reads)
                    held.first_write = std::min(held.first_write, node.origin.order);
            }
        }
    }

    /// The graph's use of a buffer that shows the work to belong in it, or null.
    const Held* evidence_against(const Work& work) const {
        // A framework prepares its random number generators as part of beginning the capture.
        if (facts_.site(work.call) == facts_.site(capture_.begin) &&
            dialect_of(trace_, work.call) != Dialect::cuda)
            return nullptr;
        const Operation& operation = trace_.operations[work.operation];
        const Held* suspect = nullptr;
        std::set<BufferId> shared;
        for (const Use& use : operation.uses) {
            const auto found = held_.find(use.buffer);
            if (found == held_.end()) continue;
            const Held& held = found->second;
            const Buffer& buffer = trace_.buffers[use.buffer];
            const bool writes = access_of(trace_, operation, use) != Access::reads;
            if ((writes ? held.first_use : held.first_write) < work.call.order ||
                in_private_pool(trace_, buffer))
                return &held;
            // Filling what was just allocated is set-up.
            if (buffer.capture == id_) continue;
            shared.insert(use.buffer);
            if (suspect == nullptr || writes) suspect = &held;
        }
        const bool chosen_stream = trace_.streams[work.stream].kind >= StreamKind::blocking;
        return !chosen_stream || shared.size() > 1 || ran_before(work, shared) ? suspect : nullptr;
    }

private:
    bool ran_before(const Work& work, const std::set<BufferId>& buffers) const {
        return std::ranges::any_of(buffers, [&](BufferId buffer) {
            return std::ranges::any_of(facts_.work_on(buffer), [&](WorkId other) {
                const Call& call = trace_.work[other].call;
                return call.order < capture_.begin.order &&
                       shown_frame(trace_, call) == shown_frame(trace_, work.call);
            });
        });
    }

    const Trace& trace_;
    const Facts& facts_;
    CaptureId id_;
    const Capture& capture_;
    std::map<BufferId, Held> held_;
};

Finding describe_escape(const Trace& trace, const Capture& capture, const Work& work, const Held& held) {
    const Stream& stream = trace.streams[work.stream];
    const bool other_device = stream.context != trace.streams[capture.stream].context;
    const char* where = other_device                          ? "another device or context"
                        : stream.kind >= StreamKind::blocking ? "a stream that was not capturing"
                                                              : "the default stream";
    const char* fix =
        other_device
            ? "make the capture's device current around this call, and keep its buffers on that device"
        : dialect_of(trace, capture.begin) == Dialect::pytorch
            ? "launch it on PyTorch's current stream (at::cuda::getCurrentCUDAStream() in an extension), or "
              "fork its stream with wait_stream"
            : "pass the capturing stream to this call, through its asynchronous form, or fork its stream "
              "from the capture with an event";
    return {
        .message = fmt::format("work on the buffers of {} went to {}, so it ran once and never replays",
                               graph_name(trace, capture.graph), where),
        .fix = fix,
        .evidence = {{"offender",
                      describe(trace, trace.operations[work.operation]) + " ran at once, outside the graph",
                      work.call},
                     node_evidence(trace, held.node, held.use),
                     capture_began(capture)},
        .graph = capture.graph,
        .nodes = {held.node},
        .buffers = {held.use->buffer}};
}

}  // namespace

Findings escaped_work(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const CaptureId id : trace.captures.ids()) {
        const Capture& capture = trace.captures[id];
        const std::vector<const Work*> beside =
            succeeded(capture) ? work_beside(trace, capture) : std::vector<const Work*>();
        if (beside.empty()) continue;
        const Judge judge(trace, facts, id);
        std::set<StreamId> unforked;
        for (const Work* work : beside) {
            const Held* held = judge.evidence_against(*work);
            // All that goes to a stream of the program's choosing has one cause: that stream was not forked.
            if (held == nullptr || (trace.streams[work->stream].kind >= StreamKind::blocking &&
                                    !unforked.insert(work->stream).second))
                continue;
            findings.push_back(describe_escape(trace, capture, *work, *held));
        }
    }
    return findings;
}

}  // namespace graphlens::core::checks
