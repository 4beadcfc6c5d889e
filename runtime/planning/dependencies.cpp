#include "runtime/planning/dependencies.hpp"

#include <algorithm>
#include <bitset>

namespace graphlens::runtime {
namespace {

/// A step waits for all that are further back than this, which keeps the search linear.
constexpr size_t kWindow = 32;

using Slots = std::vector<const Arena::Slot*>;

struct Footprint {
    Slots reads;
    Slots writes;
    bool uses_workspace = false;
    bool is_barrier = false;  ///< It may touch memory that the plan knows nothing of.
};

Slots slots_of(const std::vector<Value>& values, const Arena& arena) {
    Slots slots;
    for (const Value& value : values)
        if (const auto found = arena.slots.find(owner_of(value)); found != arena.slots.end())
            slots.push_back(&found->second);
    return slots;
}

bool overlap(const Slots& some, const Slots& others) {
    return std::ranges::find_first_of(some, others, [](const Arena::Slot* a, const Arena::Slot* b) {
               return a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
           }) != some.end();
}

bool conflict(const Footprint& a, const Footprint& b) {
    return a.is_barrier || b.is_barrier || (a.uses_workspace && b.uses_workspace) ||
           overlap(a.writes, b.reads) || overlap(a.reads, b.writes) || overlap(a.writes, b.writes);
}

Footprint footprint_of(const Step& step, const Arena& arena) {
    if (std::holds_alternative<CustomCall>(step.action) || std::holds_alternative<Conditional>(step.action) ||
        std::holds_alternative<Transfer>(step.action))
        return {.is_barrier = true};
    std::vector<Value> written = step.writes();
    if (const auto* call = std::get_if<LibraryCall>(&step.action)) written.push_back(call->definition.output);
    return {slots_of(step.reads(), arena), slots_of(written, arena)};
}

}  // namespace

std::vector<std::vector<size_t>> find_dependencies(std::span<const Step> steps, const Arena& arena,
                                                   const std::function<bool(size_t)>& use_workspace) {
    std::vector<Footprint> footprints;
    std::vector<std::vector<size_t>> dependencies(steps.size());
    std::vector<std::bitset<2 * kWindow>> ancestors(steps.size());  // By their distance.
    for (size_t step = 0; step < steps.size(); ++step) {
        Footprint& own = footprints.emplace_back(footprint_of(steps[step], arena));
        own.uses_workspace = use_workspace(step);
        own.is_barrier = own.is_barrier || step == 0 || step + 1 == steps.size();
        for (size_t distance = 1; distance <= step && distance < 2 * kWindow; ++distance) {
            const size_t earlier = step - distance;
            if (ancestors[step][distance] || (distance < kWindow && !conflict(own, footprints[earlier])))
                continue;
            dependencies[step].push_back(earlier);
            ancestors[step] |= std::bitset(ancestors[earlier]).set(0) << distance;
        }
    }
    return dependencies;
}

}  // namespace graphlens::runtime
