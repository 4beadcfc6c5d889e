#include "runtime/planning/arena.hpp"

#include <algorithm>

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

    void hold_throughout(const Value& value) {
        if (!slots_.contains(owner_of(value))) return;
        touch(value, 0);
        touch(value, now_);
    }

    /// In order of first use, so that plans do not depend on where values happen to lie on the heap.
    const Values& values() const { return order_; }

private:
    void touch(const Value& value, size_t time) {
        const Value& owner = owner_of(value);
        if (owner->is_constant()) return;
        const size_t bytes = (owner->bytes() + Arena::kAlignment - 1) / Arena::kAlignment * Arena::kAlignment;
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

}  // namespace

Arena plan_arena(const Block& steps, const Values& results, bool reuse) {
    Arena arena;
    Lifetimes lifetimes(arena);
    lifetimes.walk(steps);
    Values values = lifetimes.values();
    for (const Value& value : reuse ? results : values) lifetimes.hold_throughout(value);

    // Largest first, each into the lowest gap among those placed that it is live with.
    std::ranges::stable_sort(values, std::greater{}, &ValueInfo::bytes);
    std::vector<const Arena::Slot*> by_offset;
    for (const Value& value : values) {
        Arena::Slot& slot = arena.slots[value];
        for (const Arena::Slot* other : by_offset) {
            const size_t gap =
                std::max(slot.bytes, other->bytes) <= kMostBytesKeptApart ? kStepsKeptApart : 0;
            if (other->last + gap < slot.first || slot.last + gap < other->first) continue;
            if (slot.offset + slot.bytes <= other->offset) break;
            slot.offset = std::max(slot.offset, other->offset + other->bytes);
        }
        by_offset.insert(std::ranges::upper_bound(by_offset, slot.offset, {}, &Arena::Slot::offset), &slot);
        arena.bytes = std::max(arena.bytes, slot.offset + slot.bytes);
    }
    return arena;
}

}  // namespace graphlens::runtime
