#pragma once

#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// One process's threads, names, frames and stacks.
class Code {
public:
    Code(Trace& trace, ProcessId process) : trace_(trace), process_(process) {}

    void define(const format::ThreadDefined& thread);
    void define(const format::NameDefined& name);
    void define(const format::FrameDefined& frame);
    void define(const format::StacksDefined& stacks);
    void define(const format::ModuleNamed& module);

    /// Without its order and scope. `origin` is the clock's reading at Time 0.
    Call call(const format::Call& call, Time origin) const;

    StackId stack_of(const format::Crashed& crash);

    /// A module gets its name after its first frames are defined.
    void name_modules();

private:
    /// The functions at one address, outermost first.
    struct Inlined {
        uint32_t first = 0;
        uint32_t count = 0;
    };

    Inlined add_frames(const format::FrameDefined& defined);
    StackId add_call(Inlined frames, StackId caller);
    void fold_launch_stub(const Frame& frame, StackId caller);

    Trace& trace_;
    ProcessId process_;
    std::vector<ThreadId> threads_;
    std::vector<Id<std::string>> names_;
    std::vector<Inlined> frames_;
    std::vector<StackId> stacks_;
    std::vector<std::pair<FrameId, uint64_t>> module_frames_;
    std::unordered_map<uint64_t, std::string> module_paths_;
};

/// A record's time on the trace's clock. It is bounded, so that sums of times cannot overflow.
Time since(Time origin, int64_t reading);

}  // namespace graphlens::core::replay
