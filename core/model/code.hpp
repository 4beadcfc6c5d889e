#pragma once

#include <cstdint>
#include <string>

#include "core/support/annotations.hpp"
#include "core/support/table.hpp"

/// Where in the program, and when, something happened.
namespace graphlens::core {

/// Nanoseconds since recording began.
using Time = int64_t;

/// A record's position in the trace. Within a process it orders events across threads.
using Order = uint64_t;
inline constexpr Order kNever = ~Order{0};

struct Process;
struct Thread;
struct Frame;
struct Stack;
struct Scope;
using ProcessId = Id<Process>;
using ThreadId = Id<Thread>;
using FrameId = Id<Frame>;
using StackId = Id<Stack>;
using ScopeId = Id<Scope>;

struct Thread {
    ProcessId process;
    uint32_t system_id = 0;
    std::string name;
};

/// The values are those of format::Language.
enum class Language : uint8_t { native, python, garbage_collector };

/// Whose code a frame is, from the least to the most likely to be at fault.
enum class Owner : uint8_t {
    platform,  ///< CUDA, the system, the language or a framework.
    package,   ///< Another installed package, or a program without line tables.
    user,
};

struct Frame {
    Language language = Language::native;
    std::string function;
    std::string file;
    uint32_t line = 0;
    std::string source_text;   ///< The line itself, as it stood when recorded.
    std::string binary;        ///< Native frames: the program or library.
    uint64_t offset = 0;       ///< Native frames: the address within `binary`.
    std::string torch_module;  ///< Python frames: the nn.Module that is running, such as "Net.layers.0".
    Owner owner = Owner::platform;
};

/// Stacks form a tree: equal stacks have equal ids.
struct Stack {
    FrameId frame;
    StackId caller;
};

/// A path of nested NVTX ranges. Equal paths in one process have equal ids.
struct Scope {
    ScopeId parent;
    std::string name;
    annotations::Category category = annotations::Category::none;
};

/// One call that the program made. Sources that are not recordings leave all of it empty but the scope.
struct Call {
    Order order = 0;
    Time start = 0;
    Time end = 0;
    ThreadId thread;
    StackId stack;
    ScopeId scope;
    Id<std::string> api;  ///< Into Trace::names: the outermost CUDA function, such as "cudaMalloc".

    explicit operator bool() const { return order != 0; }
};

/// One NVTX range as it ran.
struct Range {
    ScopeId scope;
    ThreadId thread;
    Time start = 0;
    Time end = 0;
};

}  // namespace graphlens::core
