#include "profiler/python/frames.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "profiler/recorder/hash.hpp"
#include "profiler/recorder/utf8.hpp"

namespace graphlens::profiler::python {
namespace {

/// Byte offsets in CPython's structures, from its headers. 0 marks what a version does not have.
struct Layout {
    std::string_view version;
    size_t thread_frame;    ///< PyThreadState: frame or current_frame.
    size_t thread_loop;     ///< PyThreadState: cframe.
    size_t loop_frame;      ///< CFrame: current_frame.
    size_t loop_previous;   ///< CFrame: previous, where no shim frames mark the loops.
    size_t frame_previous;  ///< The rest are of the frame,
    size_t frame_code;
    size_t frame_instruction;
    size_t frame_is_entry;
    size_t frame_owner;
    size_t frame_locals;
    size_t code_file;  ///< of the code object,
    size_t code_name;
    size_t ascii_data;  ///< and of strings.
    size_t wide_data;
};

constexpr std::array<Layout, 5> kLayouts = {{
    {"3.10.", 24, 48, 0, 8, 24, 32, 96, 0, 0, 352, 104, 112, 48, 72},
    {"3.11.", 0, 56, 8, 16, 48, 32, 56, 68, 0, 72, 112, 120, 48, 72},
    {"3.12.", 0, 56, 0, 0, 8, 0, 56, 0, 70, 72, 112, 120, 40, 56},
    {"3.13.", 72, 0, 0, 0, 8, 0, 56, 0, 70, 72, 112, 120, 40, 56},
    {"3.14.", 72, 0, 0, 0, 8, 0, 56, 0, 74, 80, 112, 120, 40, 56},
}};
constexpr size_t kObjectType = 8;
constexpr size_t kTypeName = 24;
constexpr size_t kTypeBasicSize = 32;
constexpr size_t kStringLength = 16;
constexpr size_t kStringState = 32;
constexpr uint8_t kFirstShimOwner = 3;

struct Interpreter {
    const Layout* layout = nullptr;
    const void* code_type = nullptr;
    int (*is_initialized)() = nullptr;
    const void* (*thread_state)() = nullptr;
    int (*line_at)(const void*, int) = nullptr;
};
Interpreter interpreter;

template <class Value = const char*>
Value field(const void* object, size_t offset) {
    Value value;
    std::memcpy(static_cast<void*>(&value), static_cast<const char*>(object) + offset, sizeof(value));
    return value;
}

/// Python 3.14 keeps a tag in the low bit of a frame's references.
const char* untagged(const void* object, size_t offset) {
    return reinterpret_cast<const char*>(field<uintptr_t>(object, offset) & ~uintptr_t{1});
}

/// A string as UTF-8: its own bytes if it is ASCII, else as much as fits in `room`.
std::string_view text_of(const char* string, std::span<char> room) {
    constexpr uint32_t kCompact = 0x20;
    constexpr uint32_t kAscii = 0x40;
    const auto state = field<uint32_t>(string, kStringState);
    const auto length = field<size_t>(string, kStringLength);
    if ((state & kCompact) == 0) return {};
    if ((state & kAscii) != 0) return {string + interpreter.layout->ascii_data, length};
    const size_t width = std::min<size_t>(state >> 2U & 7U, sizeof(uint32_t));
    size_t used = 0;
    for (size_t i = 0; i < length && used + 4 <= room.size(); ++i) {
        uint32_t code = 0;
        std::memcpy(&code, string + interpreter.layout->wide_data + i * width, width);
        used += put_utf8(code, &room[used]);
    }
    return {room.data(), used};
}

/// The name is interned, so no other name has to be read once it is known.
bool calls_module(const char* code) {
    static std::atomic<const char*> known_name{nullptr};
    const char* name = field(code, interpreter.layout->code_name);
    const char* known = known_name.load(std::memory_order_relaxed);
    if ((known != nullptr && name != known) || text_of(name, {}) != "_wrapped_call_impl") return false;
    if (known == nullptr) known_name = name;
    return true;
}

Frame describe(const char* frame, const char* code) {
    const Layout& layout = *interpreter.layout;
    // The bytecode follows the fixed part of a code object. Python 3.10 keeps an index, not a pointer.
    const bool indexed = &layout == kLayouts.data();
    const auto offset = indexed ? ptrdiff_t{2} * field<int>(frame, layout.frame_instruction)
                                : field(frame, layout.frame_instruction) - code -
                                      field<ptrdiff_t>(interpreter.code_type, kTypeBasicSize);
    return {code, static_cast<int>(offset), UINTPTR_MAX, frame,
            calls_module(code) ? untagged(frame, layout.frame_locals) : nullptr};
}

/// Innermost first. `on_loop` gets the anchor of the frames since the last one.
template <class OnFrame, class OnLoop>
void visit_frames(size_t most, OnFrame on_frame, OnLoop on_loop) {
    if (interpreter.layout == nullptr || interpreter.is_initialized() == 0) return;
    const Layout& layout = *interpreter.layout;
    const void* thread = interpreter.thread_state();
    if (thread == nullptr) return;
    const char* loop = layout.thread_loop != 0 ? field(thread, layout.thread_loop) : nullptr;
    const char* frame = layout.thread_frame != 0 ? field(thread, layout.thread_frame)
                        : loop != nullptr        ? field(loop, layout.loop_frame)
                                                 : nullptr;
    for (; frame != nullptr && most > 0; frame = field(frame, layout.frame_previous)) {
        if (layout.frame_owner != 0 && field<uint8_t>(frame, layout.frame_owner) >= kFirstShimOwner) {
            on_loop(frame);
            continue;
        }
        const char* code = untagged(frame, layout.frame_code);
        if (code != nullptr && field(code, kObjectType) == interpreter.code_type) {
            on_frame(describe(frame, code));
            --most;
        }
        const bool ends_loop = layout.frame_is_entry == 0 || field<bool>(frame, layout.frame_is_entry);
        if (layout.loop_previous != 0 && loop != nullptr && ends_loop) {
            on_loop(loop);
            loop = field(loop, layout.loop_previous);
        }
    }
}

template <class Function>
bool find(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
    return function != nullptr;
}

}  // namespace

Support find_interpreter() {
    const char* (*version_text)() = nullptr;
    interpreter.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    if (interpreter.code_type == nullptr || !find(version_text, "Py_GetVersion") ||
        !find(interpreter.is_initialized, "Py_IsInitialized") ||
        !find(interpreter.thread_state, "PyGILState_GetThisThreadState") ||
        !find(interpreter.line_at, "PyCode_Addr2Line")) {
        return Support::no_python;
    }
    const std::string_view version = version_text();
    const auto* layout = std::ranges::find_if(
        kLayouts, [&](const Layout& known) { return version.starts_with(known.version); });
    if (layout == kLayouts.end() || version.find("free-threading") != std::string_view::npos) {
        return Support::unknown_version;
    }
    interpreter.layout = layout;
    return Support::supported;
}

size_t walk(std::span<Frame> frames) {
    size_t count = 0;
    size_t anchored = 0;
    visit_frames(
        frames.size(), [&](const Frame& frame) { frames[count++] = frame; },
        [&](const void* loop) {
            for (; anchored < count; ++anchored) frames[anchored].anchor = word_of(loop);
        });
    return count;
}

[[gnu::flatten]] uint64_t key_of_stack(uint64_t key, size_t most_frames) {
    visit_frames(
        most_frames, [&](const Frame& frame) { key = mix(key, key_of(frame)); }, [](const void* /*loop*/) {});
    return key;
}

uint64_t key_of(const Frame& frame) {
    // A code object's address can be reused, so its names count too.
    uint64_t key = mix(mix(0, frame.code), static_cast<uint64_t>(frame.instruction_offset));
    key = mix(mix(key, field(frame.code, interpreter.layout->code_file)),
              field(frame.code, interpreter.layout->code_name));
    return frame.module_object == nullptr
               ? key
               : mix(mix(key, frame.module_object), field(frame.module_object, kObjectType));
}

uint32_t line_of(const Frame& frame) {
    return static_cast<uint32_t>(std::max(interpreter.line_at(frame.code, frame.instruction_offset), 0));
}

std::string_view function_of(const Frame& frame, std::span<char> room) {
    return text_of(field(frame.code, interpreter.layout->code_name), room);
}

std::string_view file_of(const Frame& frame, std::span<char> room) {
    return text_of(field(frame.code, interpreter.layout->code_file), room);
}

const char* type_name_of(const void* object) { return field(field(object, kObjectType), kTypeName); }

}  // namespace graphlens::profiler::python
