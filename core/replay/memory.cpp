#include "core/replay/memory.hpp"

#include <algorithm>

namespace graphlens::core::replay {
namespace {

bool is_followed(MemoryKind kind) { return kind >= MemoryKind::pageable; }

uint64_t end_of(uint64_t address, uint64_t bytes) {
    return address + std::min(std::max<uint64_t>(bytes, 1), ~address);
}

}  // namespace

BufferId Memory::allocate(const Call& call, MemoryKind kind, uint64_t address, uint64_t bytes,
                          CaptureId capture) {
    Live& buffers = live(kind);
    if (const auto same = buffers.find(address); same != buffers.end()) displaced_[address] = same->second;
    // Several copies may name parts of one host object, whose extent is unknown.
    free_range(buffers, address, is_followed(kind) ? 1 : bytes,
               {.order = call.order, .start = call.start, .end = call.start, .thread = call.thread});
    const BufferId backing = is_block(kind) ? find_in(driver_, address) : BufferId{};
    if (backing) divided_.insert(backing);
    return buffers[address] =
               trace_.buffers.add({process_, kind, address, bytes, call, {}, capture, backing});
}

void Memory::free(const Call& call, MemoryKind kind, uint64_t address, uint64_t bytes) {
    Live& buffers = live(kind);
    const auto current = buffers.find(address);
    const auto displaced = displaced_.extract(address);
    if (current == buffers.end()) {
        if (kind == MemoryKind::cupy_block) adopt_unseen_block(call, kind, address, bytes);
    } else if (Buffer& buffer = trace_.buffers[current->second]; buffer.kind == MemoryKind::graph_owned) {
        buffer.releases.push_back(call);
        return;
    } else if (displaced && buffer.allocated.thread != call.thread && buffer.allocated.end >= call.start) {
        Call& freed = trace_.buffers[displaced.mapped()].freed;
        const Order order = freed.order;
        (freed = call).order = order;
        return;
    }
    free_range(buffers, address, bytes, call);
}

void Memory::note_pool(const format::PoolSeen& pool) {
    const uint64_t end = end_of(pool.address(), pool.bytes());
    for (auto next = first_overlap(driver_, pool.address()); next != driver_.end() && next->first < end;
         ++next) {
        trace_.buffers[next->second].pool = pool.pool();
    }
}

void Memory::sample(const Call& call, const format::HostSampled& sampled) {
    HostSample sample{call, sampled.address(), sampled.bytes(), sampled.hash(), !sampled.unreadable()};
    for (uint32_t i = 0; sampled.pointers() != nullptr && i < sampled.pointers()->size(); ++i) {
        const format::TableEntry& entry = *sampled.pointers()->Get(i);
        if (const BufferId buffer = find(entry.address())) {
            sample.pointers.push_back(
                {buffer, entry.address(), Use::Role::table_entry, static_cast<uint32_t>(entry.position())});
        }
    }
    trace_.host_samples.push_back(std::move(sample));
}

BufferId Memory::find(uint64_t address) const {
    if (const BufferId block = find_in(blocks_, address)) return block;
    const BufferId allocation = find_in(driver_, address);
    return divided_.contains(allocation) ? BufferId{} : allocation;
}

BufferId Memory::find_copied(uint64_t address) const {
    if (belongs_to_driver(address)) return find(address);
    const auto followed = followed_.find(address);
    return followed != followed_.end() ? followed->second : BufferId{};
}

Memory::Live& Memory::live(MemoryKind kind) {
    return is_followed(kind) ? followed_ : is_block(kind) ? blocks_ : driver_;
}

BufferId Memory::find_in(const Live& live, uint64_t address) const {
    const auto above = live.upper_bound(address);
    const BufferId below = above != live.begin() ? std::prev(above)->second : BufferId{};
    return below && trace_.buffers[below].contains(address) ? below : BufferId{};
}

Memory::Live::iterator Memory::first_overlap(Live& live, uint64_t address) const {
    const BufferId around = &live == &followed_ ? BufferId{} : find_in(live, address);
    return live.lower_bound(around ? trace_.buffers[around].address : address);
}

void Memory::free_range(Live& live, uint64_t address, uint64_t bytes, const Call& call) {
    const uint64_t end = end_of(address, bytes);
    for (auto next = first_overlap(live, address); next != live.end() && next->first < end;
         next = live.erase(next)) {
        Buffer& buffer = trace_.buffers[next->second];
        // Graphs take turns at such addresses, and each of their launches allocates anew.
        if (buffer.kind != MemoryKind::graph_owned) buffer.freed = call;
        // Blocks outlive a mapping, which may come back.
        if (&live == &driver_ && buffer.kind != MemoryKind::mapped)
            free_range(blocks_, buffer.address, buffer.bytes, call);
    }
}

// The hook is installed during a pool's first allocation, so it sees only the end of that block.
void Memory::adopt_unseen_block(const Call& call, MemoryKind kind, uint64_t address, uint64_t bytes) {
    const BufferId backing = find_in(driver_, address);
    if (!backing || divided_.contains(backing)) return;
    const BufferId block = allocate(call, kind, address, bytes, trace_.buffers[backing].capture);
    trace_.buffers[block].allocated = trace_.buffers[backing].allocated;
    for (Operation& operation : trace_.operations) {
        for (Use& use : operation.uses) {
            if (use.buffer == backing) use.buffer = block;
        }
    }
}

}  // namespace graphlens::core::replay
