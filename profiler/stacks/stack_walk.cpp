#include "profiler/stacks/stack_walk.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>

#include "profiler/recorder/hash.hpp"

namespace graphlens::profiler {
namespace {

AddressRange recorder_code;
std::array<char, PATH_MAX> program_path;

flatbuffers::Offset<format::FrameDefined> describe_native(format::Builder& builder, uintptr_t instruction) {
    // Unlike dladdr, this takes no lock and is safe in a signal handler.
    dl_find_object object{};
    if (_dl_find_object(reinterpret_cast<void*>(instruction), &object) != 0) {
        return format::CreateFrameDefined(builder, format::Language::native, 0, instruction);
    }
    const link_map& binary = *object.dlfo_link_map;
    const auto path = builder.CreateString(binary.l_name[0] != '\0' ? binary.l_name : program_path.data());
    return format::CreateFrameDefined(builder, format::Language::native, path, instruction - binary.l_addr);
}

}  // namespace

void prepare_stack_walks() {
    dl_find_object object{};
    if (_dl_find_object(&recorder_code, &object) == 0) {
        recorder_code = {word_of(object.dlfo_map_start), word_of(object.dlfo_map_end)};
    }
    if (readlink("/proc/self/exe", program_path.data(), program_path.size() - 1) < 0) program_path[0] = '\0';
}

void StackWalk::walk() {
    native_count_ = unwind(stack_, native_);
    const std::span python(python_.data(), python::walk(python_));
    count_ = 0;
    bool collector_due = collecting_;
    const auto add_collector = [&] {
        frames_[count_++] = {format::Language::garbage_collector, 0, nullptr, nullptr};
        collector_due = false;
    };
    auto next = python.begin();
    const auto add_python_up_to = [&](uintptr_t top) {
        for (; next != python.end() && next->anchor <= top; ++next) {
            if (collector_due && next->identity == collecting_frame_) add_collector();
            frames_[count_++] = {format::Language::python, python::key_of(*next), nullptr, &*next};
        }
    };
    for (const NativeFrame& frame : native_frames()) {
        add_python_up_to(frame.top);
        if (recorder_code.contains(frame.instruction)) continue;
        frames_[count_++] = {format::Language::native, frame.instruction, &frame, nullptr};
    }
    add_python_up_to(UINTPTR_MAX);
    if (collector_due) add_collector();
}

uint64_t StackWalk::python_key() const {
    return python::key_of_stack(collecting_ ? mix(1, collecting_frame_) : 0, kMostPython);
}

void StackWalk::garbage_collector_started() {
    std::array<python::Frame, 1> innermost{};
    python::walk(innermost);
    collecting_frame_ = innermost[0].identity;
    collecting_ = true;
}

flatbuffers::Offset<format::FrameDefined> StackWalk::describe(format::Builder& builder, const Frame& frame) {
    if (frame.native != nullptr) return describe_native(builder, frame.native->instruction);
    if (frame.python == nullptr) return format::CreateFrameDefined(builder, frame.language);
    const auto function = builder.CreateString(python::function_of(*frame.python, text_));
    const auto file = builder.CreateString(python::file_of(*frame.python, text_));
    const auto location = format::CreateLocation(builder, function, file, python::line_of(*frame.python));
    const auto locations = builder.CreateVector(&location, 1);
    const void* module = frame.python->module_object;
    const auto type = module != nullptr ? builder.CreateString(python::type_name_of(module)) : 0;
    return format::CreateFrameDefined(builder, frame.language, 0, 0, locations, word_of(module), type);
}

}  // namespace graphlens::profiler
