#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

/// Reads the calling thread's Python frames from the interpreter's own structures. It never takes the GIL:
/// a CUDA call may hold a lock that the GIL's owner waits for. A thread's frames stand still while it is
/// here.
namespace graphlens::profiler::python {

struct Frame {
    const void* code;
    int instruction_offset;
    uintptr_t anchor;           ///< An address in the native frame of the interpreter loop that runs it.
    const void* identity;       ///< The interpreter's frame.
    const void* module_object;  ///< The nn.Module that it calls, or null.
};

enum class Support : uint8_t { no_python, supported, unknown_version };

/// Looks for an interpreter in this process. Call it once, holding no lock, before the rest.
Support find_interpreter();

/// Fills `frames`, innermost first, and returns their number. None of these allocate.
size_t walk(std::span<Frame> frames);

/// Equal for frames with the same place and module.
uint64_t key_of(const Frame& frame);

/// Folds the keys of what walk() would find into `key`.
uint64_t key_of_stack(uint64_t key, size_t most_frames);

uint32_t line_of(const Frame& frame);
std::string_view function_of(const Frame& frame, std::span<char> room);
std::string_view file_of(const Frame& frame, std::span<char> room);
const char* type_name_of(const void* object);

}  // namespace graphlens::profiler::python
