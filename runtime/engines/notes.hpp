#pragma once

#include <set>
#include <string_view>

#include "runtime/options.hpp"

namespace graphlens::runtime {

/// What cuDNN says of an engine's numerics and behaviour, and which list it comes from.
enum class EngineNote : uint8_t {
    tensor_cores,
    down_converts,
    reduced_precision,
    nondeterministic,
    compiles,
    reorders,
    fallback
};
using EngineNotes = std::set<EngineNote>;

/// Why the policy admits no engine with these notes. Empty if it does.
std::string_view objection_to(const EngineNotes& notes, const EnginePolicy& policy, bool needs_exact_float);

}  // namespace graphlens::runtime
