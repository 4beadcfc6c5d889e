#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace graphlens::profiler {

struct AddressRange {
    uintptr_t begin = 0;
    uintptr_t end = 0;

    bool contains(uintptr_t address) const { return address >= begin && address < end; }
};

/// The calling thread's stack.
AddressRange own_stack();

struct NativeFrame {
    uintptr_t instruction;  ///< Inside the call instruction that is running.
    uintptr_t top;          ///< The frame's variables lie below this address, and above the next frame's.
};

/// Fills `frames` with the calling thread's, innermost first, and returns their number. It allocates nothing,
/// and sees through signal handlers.
size_t unwind(AddressRange stack, std::span<NativeFrame> frames);

/// Where the function around an instruction starts, or 0.
uintptr_t function_start(uintptr_t instruction);

}  // namespace graphlens::profiler
