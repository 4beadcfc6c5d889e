#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "profiler/stacks/unwinder.hpp"

namespace graphlens::profiler {

/// Knows one thread's earlier stacks again without unwinding them: a stack is the same if its Python frames
/// are, and every return address lies where it lay. The program's own work empties the processor's caches
/// between two calls, so a look-up touches little memory.
class StackMemo {
public:
    /// `base` is the address of the caller's own frame. Returns 0 if it is not known.
    uint32_t find(uintptr_t base, uint64_t python_key) const;

    /// `frames` are those of a walk from that same frame, on the thread's own stack.
    void remember(uintptr_t base, uint64_t python_key, std::span<const NativeFrame> frames, uint32_t stack);

private:
    struct Signature {
        uint32_t first = 0;  ///< In steps_.
        uint32_t count = 0;
        uint64_t hash = 0;  ///< Of the return addresses.
    };
    struct Known {
        uint64_t key = 0;
        Signature signature;
        uint32_t stack = 0;  ///< 0 in an empty slot.
    };

    bool holds(uintptr_t base, const Signature& signature) const;
    void insert(const Known& known);

    std::vector<uint16_t> steps_;  ///< In words, from the base or one return address to the next.
    std::unordered_map<uint64_t, uint32_t> firsts_;      ///< By the hash of the steps, which stacks share.
    std::vector<Known> slots_ = std::vector<Known>(64);  ///< Open addressing, at most half full.
    size_t count_ = 0;
};

}  // namespace graphlens::profiler
