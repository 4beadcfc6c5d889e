#pragma once

#include <map>

#include "runtime/ir/builder.hpp"

namespace graphlens::runtime {

/// Where a stage's values lie in one allocation. Values that are never live together share space.
struct Arena {
    struct Slot {
        size_t offset = 0;
        size_t bytes = 0;
        size_t first = 0;  ///< Its lifetime, in steps as for_each_step counts them, both ends included.
        size_t last = 0;
    };
    static constexpr size_t kAlignment = 256;

    static size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

    std::map<Value, Slot> slots;  ///< Without constants and aliases.
    size_t bytes = 0;
};

/// `results` keep their space to themselves for the whole stage. Without `reuse`, every value does.
Arena plan_arena(const Block& steps, const Values& results, bool reuse);

}  // namespace graphlens::runtime
