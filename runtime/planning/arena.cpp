#include "runtime/planning/arena.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace graphlens::runtime {
namespace {

/// Small values do not take over space at once, which would make independent steps wait for each other.
constexpr size_t kMostBytesKeptApart = 2U << 20U;
constexpr size_t kStepsKeptApart = 2;

class Lifetimes {
public:
    explicit Lifetimes(Arena& arena) : slots_(arena.slots) {}

    void walk(const Block& block) {
        for (const Step& step : block) {
            const size_t start = now_++;
            if (const auto* conditional = std::get_if<Conditional>(&step.action)) {
                touch(conditional->condition, start);
                for (const Block& body : conditional->bodies) walk(body);
                if (conditional->repeats) hold_through_loop(step, start);
                continue;
            }
            for (const Value& value : step.reads()) touch(value, start);
            for (const Value& value : step.writes()) touch(value, start);
            // Needed when the library declines the epilogue.
            if (const auto* call = std::get_if<LibraryCall>(&step.action))
                touch(call->definition.output, start);
        }
    }

    /// In order of first use, so that plans do not depend on where values happen to lie on the heap.
    const Values& values() const { return order_; }

private:
    void touch(const Value& value, size_t time) {
        const Value& owner = owner_of(value);
        if (owner->is_constant()) return;
        const size_t bytes = Arena::aligned(owner->bytes());
        const auto [slot, is_new] = slots_.emplace(owner, Arena::Slot{0, bytes, time, time});
        if (is_new) order_.push_back(owner);
        slot->second.first = std::min(slot->second.first, time);
        slot->second.last = std::max(slot->second.last, time);
    }

    /// What comes from outside a loop, or passes between its iterations, lives for all of it.
    void hold_through_loop(const Step& loop, size_t start) {
        for (const Values& values : {loop.reads(), loop.writes()}) {
            for (const Value& value : values) {
                const auto slot = slots_.find(owner_of(value));
                if (slot == slots_.end() || (slot->second.first > start && !value->is_variable)) continue;
                touch(value, start);
                touch(value, now_ - 1);
            }
        }
    }

    std::map<Value, Arena::Slot>& slots_;
    Values order_;
    size_t now_ = 0;
};

using Slots = std::vector<Arena::Slot*>;

/// Copies of slots, given by offset. Neighbours that are both still live at `time` become one.
std::vector<Arena::Slot> joining_long_lived(const Slots& slots, size_t time) {
    std::vector<Arena::Slot> joined;
    for (const Arena::Slot* slot : slots) {
        if (!joined.empty() && std::min(joined.back().last, slot->last) >= time &&
            joined.back().offset + joined.back().bytes == slot->offset) {
            joined.back().bytes += slot->bytes;
        } else {
            joined.push_back(*slot);
        }
    }
    return joined;
}

/// The lowest offset from `start` on at which `slot` fits among those that it is live with.
size_t lowest_gap(const Arena::Slot& slot, const std::vector<Arena::Slot>& by_offset, size_t start) {
    for (const Arena::Slot& other : by_offset) {
        const size_t gap = std::max(slot.bytes, other.bytes) <= kMostBytesKeptApart ? kStepsKeptApart : 0;
        if (other.last + gap < slot.first || slot.last + gap < other.first) continue;
        if (start + slot.bytes <= other.offset) break;
        start = std::max(start, other.offset + other.bytes);
    }
    return start;
}

/// Places the largest first. They go from `end` on, which grows.
void share_space(Slots slots, size_t& end) {
    // A long plan is placed a stretch at a time. Slots that are dead by then need no more looking at, and
    // those that outlast it count as a few.
    constexpr ptrdiff_t kStretch = 2048;
    const size_t start = end;
    std::ranges::stable_sort(slots, {}, &Arena::Slot::first);
    Slots placed;
    for (ptrdiff_t next = 0; next < std::ssize(slots); next += kStretch) {
        const auto stretch = std::span(slots).subspan(next, std::min(kStretch, std::ssize(slots) - next));
        std::erase_if(placed, [&](const Arena::Slot* slot) {
            return slot->last + kStepsKeptApart < stretch[0]->first;
        });
        std::ranges::stable_sort(placed, {}, &Arena::Slot::offset);
        std::vector<Arena::Slot> taken = joining_long_lived(placed, stretch.back()->first);
        std::ranges::stable_sort(stretch, std::greater{}, &Arena::Slot::bytes);
        for (Arena::Slot* slot : stretch) {
            slot->offset = lowest_gap(*slot, taken, start);
            taken.insert(std::ranges::upper_bound(taken, slot->offset, {}, &Arena::Slot::offset), *slot);
            placed.push_back(slot);
            end = std::max(end, slot->offset + slot->bytes);
        }
    }
}

}  // namespace

Arena plan_arena(const Block& steps, const Values& results, bool reuse) {
    Arena arena;
    Lifetimes lifetimes(arena);
    lifetimes.walk(steps);

    std::set<Value> held;
    for (const Value& value : results) held.insert(owner_of(value));
    Slots shared;
    for (const Value& value : lifetimes.values()) {
        Arena::Slot& slot = arena.slots[value];
        if (reuse && !held.contains(value)) {
            shared.push_back(&slot);
        } else {
            slot.offset = std::exchange(arena.bytes, arena.bytes + slot.bytes);
        }
    }
    share_space(std::move(shared), arena.bytes);
    return arena;
}

}  // namespace graphlens::runtime
