#pragma once

#include <cstdint>
#include <filesystem>

/// Made-up sources, for timing the viewer. They have no scopes, and their kernels never repeat in blocks.
namespace graphlens::benchmarks {

enum class Shape : uint8_t {
    chain,    ///< With an edge that skips ahead at every fourth node.
    streams,  ///< Eight chains, with a random edge between them at every third node.
    fan,      ///< One node, then all others side by side, then one.
    tangle,   ///< Each node depends on the one before and on any earlier one.
};

/// Every node of every launch is timed.
void write_trace(const std::filesystem::path& path, Shape shape, uint32_t nodes, uint32_t launches);

void write_dot_dump(const std::filesystem::path& path, Shape shape, uint32_t nodes);

}  // namespace graphlens::benchmarks
