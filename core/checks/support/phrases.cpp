#include "core/checks/support/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"

namespace graphlens::core::checks {
namespace {

std::string use_name(const Trace& trace, const Operation& operation, const Use& use) {
    switch (use.role) {
        case Use::Role::source: return "its source";
        case Use::Role::destination: return "its destination";
        case Use::Role::table_entry:
            return fmt::format("entry {} of a table of pointers", use.position / sizeof(uint64_t));
        default: return argument_name(trace, operation, use.position);
    }
}

}  // namespace

std::string graph_name(const Trace& trace, GraphId graph) {
    return fmt::format("graph {}", trace.graphs[top_graph(trace, graph)].number);
}

std::string buffer_name(const Buffer& buffer) {
    return fmt::format("{} at {:#x}", format_bytes(buffer.bytes), buffer.address);
}

std::string argument_name(const Trace& trace, const Operation& operation, uint32_t position) {
    const auto holds = [&](const Parameter& slot) { return position - slot.offset < slot.size; };
    if (operation.kernel) {
        const Kernel& kernel = trace.kernels[operation.kernel];
        const auto parameter = std::ranges::find_if(kernel.parameters, holds);
        const auto field = std::ranges::find_if(kernel.fields, holds);
        if (parameter != kernel.parameters.end()) {
            const std::string argument = fmt::format("argument {}", parameter - kernel.parameters.begin());
            if (field != kernel.fields.end() && !field->name.empty())
                return fmt::format("{} ({})", argument, field->name);
            return parameter->size <= sizeof(uint64_t)
                       ? argument
                       : fmt::format("{}, byte {}", argument, position - parameter->offset);
        }
    }
    return fmt::format("byte {} of its arguments", position);
}

std::string call_name(const Trace& trace, const Call& call) {
    if (!call.api) return "a call";
    // Light mode sees only the driver's function, inside the runtime's.
    std::string name = api_of(trace, call);
    for (StackId next = call.stack; next && !name.starts_with("cuda"); next = trace.stacks[next].caller) {
        const Frame& frame = trace.frames[trace.stacks[next].frame];
        if (frame.owner != Owner::platform) break;
        if (frame.function.starts_with("cuda") && std::isupper(frame.function[4]) != 0)
            name = frame.function.substr(0, frame.function.find_first_of("_(<"));
    }
    return name;
}

std::string failure_words(const Failure& failure) {
    return "failed with " + failure.status_name +
           (failure.driver_message.empty() ? "" : ": " + failure.driver_message);
}

std::string thread_name(const Trace& trace, ThreadId thread) {
    return fmt::format("thread {} ({})", trace.threads[thread].system_id, trace.threads[thread].name);
}

Evidence capture_began(const Capture& capture) {
    const char* mode = capture.mode == CaptureMode::global    ? "global"
                       : capture.mode == CaptureMode::relaxed ? "relaxed"
                                                              : "thread-local";
    return {"capture", fmt::format("the capture began here, in {} mode", mode), capture.begin};
}

Evidence node_evidence(const Trace& trace, const Binding& binding, const Use* use) {
    const Node& node = trace.nodes[binding.node];
    const Operation& operation = trace.operations[binding.operation];
    const char* verb = binding.patch ? "patched" : node.stream ? "captured" : "added";
    std::string label = fmt::format("{} here: node {} ({})", verb, node.index,
                                    abbreviate(printable(describe(trace, operation)), 48));
    if (use != nullptr) label += ", " + use_name(trace, operation, *use);
    const Call& call = binding.patch ? binding.patch : node.origin;
    if (const std::string name = operator_name(trace, call); !name.empty()) label += ", in " + name;
    return {binding.patch ? "patch" : "capture", std::move(label), call};
}

Evidence node_evidence(const Trace& trace, NodeId node, const Use* use) {
    return node_evidence(trace, Binding{node, trace.nodes[node].operation}, use);
}

Evidence launch_evidence(const Trace& trace, LaunchId launch, size_t count) {
    return {"launch", count > 1 ? "launched here, and " + count_of(count - 1, "more time") : "launched here",
            trace.launches[launch].call};
}

Dialect dialect_of(const Trace& trace, const Call& call) {
    Dialect dialect = Dialect::cuda;
    for (const FrameId id : frames_of(trace, call.stack)) {
        const Frame& frame = trace.frames[id];
        if (starts_with_any(base_name(frame.binary), {"libtorch", "libc10"})) return Dialect::pytorch;
        if (frame.language == Language::python) dialect = Dialect::other_python;
    }
    return dialect;
}

}  // namespace graphlens::core::checks
