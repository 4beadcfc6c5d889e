#include "core/model/stack_queries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/graph_queries.hpp"
#include "core/support/symbols.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {

std::vector<FrameId> frames_of(const Trace& trace, StackId stack) {
    std::vector<FrameId> frames;
    for (; stack; stack = trace.stacks[stack].caller) frames.push_back(trace.stacks[stack].frame);
    return frames;
}

std::vector<FrameId> frames_below(const Trace& trace, const Call& call, const Call& outer) {
    std::vector<FrameId> shared = frames_of(trace, outer.stack);
    std::erase_if(shared, [&](FrameId frame) { return trace.frames[frame].owner == Owner::platform; });
    std::vector<FrameId> frames = frames_of(trace, call.stack);
    const auto same_function = [&](FrameId left, FrameId right) {
        const Frame& one = trace.frames[left];
        const Frame& other = trace.frames[right];
        return left == right ||
               (!one.function.empty() && one.function == other.function && one.file == other.file);
    };
    frames.erase(std::ranges::find_first_of(frames, shared, same_function), frames.end());
    return frames;
}

StackId shown_part(const Trace& trace, StackId stack) {
    StackId best = stack;
    Owner best_owner = Owner::platform;
    for (; stack && best_owner != Owner::user; stack = trace.stacks[stack].caller) {
        const Owner owner = trace.frames[trace.stacks[stack].frame].owner;
        if (owner > best_owner) {
            best = stack;
            best_owner = owner;
        }
    }
    return best;
}

FrameId shown_frame(const Trace& trace, const Call& call) {
    return call.stack ? trace.stacks[shown_part(trace, call.stack)].frame : FrameId{};
}

std::string place_of(const Frame& frame) {
    if (frame.line != 0) return fmt::format("{}:{}", base_name(frame.file), frame.line);
    if (frame.binary.empty()) return frame.function;
    const std::string address = fmt::format("{}+{:#x}", base_name(frame.binary), frame.offset);
    return frame.function.empty() ? address
                                  : fmt::format("{} ({})", short_function_name(frame.function), address);
}

std::string place_of(const Trace& trace, const Call& call) {
    const FrameId frame = shown_frame(trace, call);
    return frame ? place_of(trace.frames[frame]) : std::string();
}

std::string place_or_thread(const Trace& trace, const Call& call) {
    const FrameId frame = shown_frame(trace, call);
    const bool telling = frame && trace.frames[frame].owner != Owner::platform;
    return telling || !call.thread ? place_of(trace, call) : "thread " + trace.threads[call.thread].name;
}

std::string users_place(const Trace& trace, const Call& call) {
    const FrameId frame = shown_frame(trace, call);
    return frame && trace.frames[frame].owner == Owner::user ? place_of(trace.frames[frame]) : std::string();
}

std::string work_name(const Trace& trace, const Call& call) {
    const std::string name = operator_name(trace, call);
    return name.empty() ? users_place(trace, call) : name;
}

const std::string& api_of(const Trace& trace, const Call& call) {
    static const std::string none;
    return call.api ? trace.names[call.api] : none;
}

ProcessId process_of(const Trace& trace, const Call& call) {
    return call.thread ? trace.threads[call.thread].process : ProcessId{};
}

bool in_garbage_collector(const Trace& trace, const Call& call) {
    return std::ranges::any_of(frames_of(trace, call.stack), [&](FrameId frame) {
        return trace.frames[frame].language == Language::garbage_collector;
    });
}

}  // namespace graphlens::core
