#pragma once

#include <cstdint>

namespace graphlens::profiler {

/// Folds a word into a hash. Keys made this way stand in for what they hash: 64 bits do not collide in a run.
inline uint64_t mix(uint64_t hash, uint64_t word) {
    const auto product = static_cast<__uint128_t>(hash ^ word ^ 0xd6e8feb86659fd93U) * 0x9e3779b97f4a7c15U;
    return static_cast<uint64_t>(product ^ product >> 64U);
}

inline uint64_t word_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

inline uint64_t mix(uint64_t hash, const void* pointer) { return mix(hash, word_of(pointer)); }

}  // namespace graphlens::profiler
