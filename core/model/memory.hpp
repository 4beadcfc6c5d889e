#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/graph.hpp"

/// Allocations, and what was seen in host memory.
namespace graphlens::core {

/// The values are those of format::MemoryKind.
enum class MemoryKind : uint8_t {
    device,
    stream_ordered,
    mapped,  ///< A virtual memory mapping.
    managed,
    pinned,
    registered,
    graph_owned,      ///< Made by an allocation node.
    torch_block,      ///< A block of a caching allocator, inside one of the kinds above.
    cupy_block,       ///< Likewise.
    announced_block,  ///< Likewise, announced through NVTX.
    pageable,         ///< Ordinary host memory. It is followed from the moment that a copy node names it.
    stack_frame,      ///< Likewise. `allocated` has the stack of the frame that holds it.
};

inline bool is_block(MemoryKind kind) {
    return kind >= MemoryKind::torch_block && kind <= MemoryKind::announced_block;
}

inline bool is_host(MemoryKind kind) {
    return kind == MemoryKind::pinned || kind == MemoryKind::registered || kind >= MemoryKind::pageable;
}

/// One allocation. An address that is freed and handed out again belongs to another Buffer.
struct Buffer {
    ProcessId process;
    MemoryKind kind = MemoryKind::device;
    uint64_t address = 0;
    uint64_t bytes = 0;
    Call allocated;     ///< Empty if it was made before the recorder could see it.
    Call freed;         ///< Empty while it lives. It has no stack if only the reuse of its address was seen.
    CaptureId capture;  ///< The capture during which it was allocated.
    BufferId backing;   ///< Blocks: the driver's allocation around it.
    /// Backing buffers: the allocator's own word on its pool. 0 is the general pool, others are private.
    std::optional<uint64_t> pool;
    /// Graph-owned buffers: the calls that freed it outside any graph. Each launch of its graph brings it
    /// back.
    std::vector<Call> releases;

    bool contains(uint64_t location) const { return location - address < bytes; }
    bool live_at(Order order) const { return allocated.order <= order && (!freed || freed.order > order); }
};

/// A look at the source of an upload, at a capture, a launch or a copy. Not every upload has one.
struct HostSample {
    Call call;
    uint64_t address = 0;
    uint64_t bytes = 0;
    uint64_t hash = 0;
    bool readable = true;
    std::vector<Use> pointers;
};

}  // namespace graphlens::core
