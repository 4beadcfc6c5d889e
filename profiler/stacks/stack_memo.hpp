#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "profiler/stacks/unwinder.hpp"

namespace graphlens::profiler {

/// Knows one thread's earlier stacks again without unwinding them: a stack is the same if its Python frames
/// are, and every return address lies where it lay.
class StackMemo {
public:
    /// `base` is the address of the caller's own frame. Returns 0 if it is not known.
    uint32_t find(uintptr_t base, uint64_t python_key) const;

    /// `frames` are those of a walk from that same frame, on the thread's own stack.
    void remember(uintptr_t base, uint64_t python_key, std::span<const NativeFrame> frames, uint32_t stack);

private:
    struct ReturnAddress {
        const uintptr_t* place;
        uintptr_t value;
    };
    using Signature = std::vector<ReturnAddress>;
    struct Known {
        const Signature* signature;
        uint32_t stack;
    };

    static bool holds(const Signature& signature);

    std::unordered_map<uint64_t, Signature> signatures_;
    std::unordered_multimap<uint64_t, Known> known_;
    size_t bytes_ = 0;
};

}  // namespace graphlens::profiler
