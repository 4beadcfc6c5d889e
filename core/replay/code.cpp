#include "core/replay/code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/replay/nonsense.hpp"
#include "core/replay/owner.hpp"
#include "core/support/symbols.hpp"
#include "core/support/text.hpp"

namespace graphlens::core::replay {

using format::text;

Time since(Time origin, int64_t reading) {
    constexpr uint64_t kLongestRun = uint64_t{1} << 55U;  // Over a year.
    return reading <= origin
               ? 0
               : static_cast<Time>(
                     std::min(static_cast<uint64_t>(reading) - static_cast<uint64_t>(origin), kLongestRun));
}

void Code::define(const format::ThreadDefined& thread) {
    threads_.push_back(trace_.threads.add({process_, thread.system_id(), thread.name()->str()}));
}

void Code::define(const format::NameDefined& name) { names_.push_back(trace_.names.add(name.text()->str())); }

void Code::define(const format::FrameDefined& frame) { frames_.push_back(add_frames(frame)); }

void Code::define(const format::StacksDefined& stacks) {
    for (const format::StackLink* link : *stacks.links()) {
        const Inlined frames = defined(frames_, link->frame());
        const StackId caller = defined(stacks_, link->caller());
        require(frames.count > 0);
        stacks_.push_back(is_driver_frame(trace_.frames[{frames.first}]) ? caller : add_call(frames, caller));
    }
}

void Code::define(const format::ModuleNamed& module) {
    module_paths_[module.module_object()] = module.path()->str();
}

Call Code::call(const format::Call& call, Time origin) const {
    const Time start = since(origin, call.start());
    return {.start = start,
            .end = std::max(start, since(origin, call.end())),
            .thread = defined(threads_, call.thread()),
            .stack = defined(stacks_, call.stack()),
            .api = defined(names_, call.api())};
}

StackId Code::stack_of(const format::Crashed& crash) {
    StackId stack;
    for (uint32_t i = crash.frames()->size(); i-- > 0;)
        stack = add_call(add_frames(*crash.frames()->Get(i)), stack);
    return stack;
}

void Code::name_modules() {
    for (const auto& [id, object] : module_frames_) {
        const auto path = module_paths_.find(object);
        if (path != module_paths_.end()) trace_.frames[id].torch_module = path->second;
    }
}

Code::Inlined Code::add_frames(const format::FrameDefined& defined) {
    const uint32_t places = defined.locations() != nullptr ? defined.locations()->size() : 0;
    const Inlined added{static_cast<uint32_t>(trace_.frames.size()), std::max(places, 1U)};
    for (uint32_t i = added.count; i-- > 0;) {
        Frame frame{.language = known_value(defined.language(), Language::garbage_collector),
                    .binary = std::string(text(defined.binary())),
                    .offset = defined.offset(),
                    .torch_module = std::string(text(defined.module_type()))};
        if (i < places) {
            const format::Location& place = *defined.locations()->Get(i);
            frame.function = text(place.function());
            frame.file = text(place.file());
            frame.line = place.line();
            frame.source_text = text(place.source_text());
        }
        if (frame.language == Language::garbage_collector) frame.function = "the garbage collector";
        frame.owner = owner_of(frame);
        const FrameId id = trace_.frames.add(std::move(frame));
        if (defined.module_object() != 0) module_frames_.emplace_back(id, defined.module_object());
    }
    return added;
}

StackId Code::add_call(Inlined frames, StackId caller) {
    for (uint32_t i = 0; i < frames.count; ++i) {
        const FrameId id{frames.first + i};
        if (contains_any(trace_.frames[id].function, {"__device_stub_"})) {
            trace_.frames[id].owner = Owner::platform;
            fold_launch_stub(trace_.frames[id], caller);
        }
        caller = trace_.stacks.add({id, caller});
    }
    return caller;
}

// nvcc turns `kernel<<<...>>>` into a call of a host function with the kernel's name and line.
void Code::fold_launch_stub(const Frame& frame, StackId caller) {
    if (!caller) return;
    Frame& host_function = trace_.frames[trace_.stacks[caller].frame];
    const std::string qualified = short_function_name(host_function.function);
    const std::string name = qualified.substr(qualified.rfind(':') + 1);
    const std::string stub = short_function_name(frame.function);
    if (contains_any(stub, {fmt::format("{}{}", name.size(), name)}) || stub.ends_with("_stub_" + name) ||
        stub.ends_with("_stub__" + name)) {
        host_function.owner = Owner::platform;
    }
}

}  // namespace graphlens::core::replay
