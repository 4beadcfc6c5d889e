#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// Which buffer lies at each address of one process, as its records go by.
class Memory {
public:
    Memory(Trace& trace, ProcessId process) : trace_(trace), process_(process) {}

    BufferId allocate(const Call& call, MemoryKind kind, uint64_t address, uint64_t bytes, CaptureId capture);
    void free(const Call& call, MemoryKind kind, uint64_t address, uint64_t bytes);
    void note_pool(const format::PoolSeen& pool);
    void sample(const Call& call, const format::HostSampled& sampled);

    /// The block there, else the driver's allocation. None in the unused part of a caching allocator's
    /// memory.
    BufferId find(uint64_t address) const;

    /// Likewise, or the ordinary host memory that a copy node is known to name.
    BufferId find_copied(uint64_t address) const;

    bool belongs_to_driver(uint64_t address) const { return static_cast<bool>(find_in(driver_, address)); }

private:
    using Live = std::map<uint64_t, BufferId>;

    Live& live(MemoryKind kind);
    BufferId find_in(const Live& live, uint64_t address) const;
    Live::iterator first_overlap(Live& live, uint64_t address) const;
    void free_range(Live& live, uint64_t address, uint64_t bytes, const Call& call);
    void adopt_unseen_block(const Call& call, MemoryKind kind, uint64_t address, uint64_t bytes);

    Trace& trace_;
    ProcessId process_;
    Live driver_;
    Live blocks_;
    Live followed_;
    std::unordered_set<BufferId> divided_;  ///< Allocations that blocks have come from.
    /// Buffers whose address was handed out again before their free was recorded, as happens between threads.
    std::unordered_map<uint64_t, BufferId> displaced_;
};

}  // namespace graphlens::core::replay
