#pragma once

#include <cstdint>
#include <filesystem>

#include "core/model/trace.hpp"

namespace graphlens::core {

inline constexpr uint64_t kMostDotBytes = uint64_t{512} << 20U;

/// How deep child graphs and conditional bodies may lie within each other.
inline constexpr size_t kMostDotNesting = 64;

/// Reads a dump written by cudaGraphDebugDotPrint, at any level of detail. Each outermost graph becomes
/// a segment. Throws InputError, naming the file and the cause, for anything else.
Trace import_dot(const std::filesystem::path& path);

}  // namespace graphlens::core
