#include "core/checks/support/stale_uses.hpp"

#include <bit>
#include <map>
#include <set>
#include <unordered_map>

#include "core/checks/support/access.hpp"
#include "core/checks/support/facts.hpp"
#include "core/checks/support/pointer_tables.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core::checks {
namespace {

/// Finds the buffers that ever lay at an address.
class Occupants {
public:
    explicit Occupants(const Trace& trace) : trace_(trace) {}

    /// In the order of their allocations.
    const std::vector<BufferId>& of(const Use& use) {
        if (by_size_.empty()) index();
        const Buffer& own = trace_.buffers[use.buffer];
        const auto [known, added] = found_.try_emplace({own.process, use.address});
        if (!added) return known->second;
        for (const auto& [size_class, starts] : by_size_) {
            const uint64_t reach =
                size_class >= 64 ? use.address : std::min(use.address, uint64_t{1} << size_class);
            for (auto next = starts.lower_bound(use.address - reach);
                 next != starts.end() && next->first <= use.address; ++next) {
                const Buffer& other = trace_.buffers[next->second];
                if (other.process == own.process && other.contains(use.address))
                    known->second.push_back(next->second);
            }
        }
        std::ranges::sort(known->second);
        return known->second;
    }

private:
    void index() {
        for (const BufferId id : trace_.buffers.ids()) {
            by_size_[std::bit_width(trace_.buffers[id].bytes)].emplace(trace_.buffers[id].address, id);
        }
    }

    const Trace& trace_;
    std::map<uint64_t, std::multimap<uint64_t, BufferId>>
        by_size_;  ///< By the bits of their size, then address.
    std::map<std::pair<ProcessId, uint64_t>, std::vector<BufferId>> found_;
};

/// A stretch in which an address is not safe to use.
struct Absence {
    Call freed;
    Order from = freed.order;
    Order until = kNever;
};

class Search {
public:
    explicit Search(const Trace& trace) : trace_(trace), occupants_(trace), tables_(trace) {
        for (const Executable& executable : trace.executables) {
            for (const Binding& binding : executable.bindings) {
                if (!binding.operation || trace.operations[binding.operation].kind != NodeKind::allocate)
                    continue;
                for (const Use& use : trace.operations[binding.operation].uses)
                    allocators_[use.buffer].insert(&executable);
            }
        }
    }

    std::vector<StaleUse> run() {
        for (const Executable& executable : trace_.executables) {
            reported_.clear();
            for (const Binding& binding : executable.bindings) {
                if (!binding.operation ||
                    launches_between(trace_, executable, binding.from, binding.until).empty())
                    continue;
                const Operation& operation = trace_.operations[binding.operation];
                for (const Use& use : operation.uses)
                    examine(executable, binding, {use, binding.from, binding.until});
                for (const HeldAddress& entry : tables_.reached_by(binding))
                    examine(executable, binding, entry);
            }
        }
        return std::move(stale_);
    }

private:
    void examine(const Executable& executable, const Binding& binding, const HeldAddress& held) {
        const Use& use = held.use;
        if (reported_.contains(use.buffer)) return;
        for (const Absence& absence : absences(executable, use)) {
            const auto launches = launches_between(trace_, executable, std::max(held.from, absence.from),
                                                   std::min(held.until, absence.until));
            if (launches.empty()) continue;
            const bool copied = (use.role == Use::Role::source || use.role == Use::Role::destination) &&
                                on_host(trace_, use.buffer);
            stale_.push_back({&binding, use, absence.freed, launches[0], launches.size(),
                              successor(use, trace_.launches[launches[0]].call.order), copied});
            reported_.insert(use.buffer);
            return;
        }
    }

    std::vector<Absence> absences(const Executable& executable, const Use& use) {
        const Buffer& buffer = trace_.buffers[use.buffer];
        if (buffer.kind == MemoryKind::graph_owned)
            return between_allocating_launches(executable, use.buffer);
        const Buffer& outer = buffer.backing ? trace_.buffers[buffer.backing] : buffer;
        const bool kept = in_private_pool(trace_, buffer);
        if (buffer.backing && buffer.freed && !kept && buffer.capture) return while_lent(use);
        const Buffer& gone = buffer.freed && !kept ? buffer : outer;
        if (!gone.freed) return {};
        // A table may have been written again with the same address, which leaves no trace.
        const bool comes_back = gone.kind == MemoryKind::mapped || use.role == Use::Role::table_entry;
        return comes_back ? while_vacant(use, gone) : std::vector<Absence>{{gone.freed}};
    }

    std::vector<Absence> while_vacant(const Use& use, const Buffer& gone) {
        std::vector<Absence> vacant = {{gone.freed}};
        for (const BufferId id : occupants_.of(use)) {
            const Buffer& next = trace_.buffers[id];
            const bool alike =
                next.kind == gone.kind && (gone.kind == MemoryKind::mapped ||
                                           (next.address == gone.address && next.bytes == gone.bytes));
            if (!alike || next.allocated.order < gone.freed.order) continue;
            vacant.back().until = next.allocated.order;
            if (!next.freed) break;
            vacant.push_back({next.freed});
        }
        return vacant;
    }

    /// A temporary of the capture does no harm until its block is lent to something outside the graph.
    std::vector<Absence> while_lent(const Use& use) {
        const Buffer& temporary = trace_.buffers[use.buffer];
        const bool is_temporary = trace_.captures[temporary.capture].spans(temporary.freed.order);
        if (!is_temporary) return {{temporary.freed}};
        std::vector<Absence> lent;
        const auto add = [&](Order from, const Call& until) {
            lent.push_back({temporary.freed, from, until ? until.order : kNever});
        };
        for (const BufferId id : occupants_.of(use)) {
            const Buffer& next = trace_.buffers[id];
            if (next.backing && !next.capture && id > use.buffer) add(next.allocated.order, next.freed);
        }
        if (const Call& returned = trace_.buffers[temporary.backing].freed) add(returned.order, {});
        return lent;
    }

    std::vector<Absence> between_allocating_launches(const Executable& executable, BufferId buffer) {
        const std::set<const Executable*>& allocators = allocators_[buffer];
        std::vector<Absence> absent;
        if (allocators.contains(&executable)) return absent;
        for (const Call& release : trace_.buffers[buffer].releases) {
            absent.push_back({release});
            for (const Executable* allocator : allocators) {
                const auto launches =
                    launches_between(trace_, *allocator, release.order, absent.back().until);
                if (!launches.empty()) absent.back().until = trace_.launches[launches[0]].call.order;
            }
        }
        return absent;
    }

    BufferId successor(const Use& use, Order moment) {
        const bool block = static_cast<bool>(trace_.buffers[use.buffer].backing);
        for (const BufferId id : occupants_.of(use)) {
            const Buffer& other = trace_.buffers[id];
            if (id > use.buffer && other.live_at(moment) && static_cast<bool>(other.backing) == block)
                return id;
        }
        return {};
    }

    const Trace& trace_;
    Occupants occupants_;
    PointerTables tables_;
    std::unordered_map<BufferId, std::set<const Executable*>> allocators_;
    std::set<BufferId> reported_;
    std::vector<StaleUse> stale_;
};

}  // namespace

std::vector<StaleUse> find_stale_uses(const Trace& trace) { return Search(trace).run(); }

}  // namespace graphlens::core::checks
