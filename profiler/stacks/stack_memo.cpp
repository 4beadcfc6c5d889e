#include "profiler/stacks/stack_memo.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "profiler/recorder/hash.hpp"

namespace graphlens::profiler {
namespace {

/// Native code that makes more calls than this from one depth is quicker to unwind than to look up.
constexpr size_t kMostProbes = 32;

/// Cheaper than mix: each step waits only for a rotation and an addition.
uint64_t add_address(uint64_t hash, uintptr_t address) {
    const uint64_t product = address * 0x9e3779b97f4a7c15U;
    return std::rotl(hash, 7) + (product ^ product >> 32U);
}

}  // namespace

[[gnu::no_sanitize_address]] bool StackMemo::holds(uintptr_t base, const Signature& signature) const {
    const auto* place = reinterpret_cast<const uintptr_t*>(base);
    uint64_t hash = 0;
#pragma GCC unroll 4
    for (const uint16_t step : std::span(steps_).subspan(signature.first, signature.count)) {
        place += step;
        hash = add_address(hash, *place);
    }
    return hash == signature.hash;
}

uint32_t StackMemo::find(uintptr_t base, uint64_t python_key) const {
    const uint64_t key = mix(python_key, base);
    for (size_t probe = 0; probe < kMostProbes; ++probe) {
        const Known& known = slots_[(key + probe) & (slots_.size() - 1)];
        if (known.stack == 0 || (known.key == key && holds(base, known.signature))) return known.stack;
    }
    return 0;
}

void StackMemo::insert(const Known& known) {
    for (size_t probe = 0; probe < kMostProbes; ++probe) {
        Known& slot = slots_[(known.key + probe) & (slots_.size() - 1)];
        if (slot.stack != 0) continue;
        slot = known;
        ++count_;
        return;
    }
}

void StackMemo::remember(uintptr_t base, uint64_t python_key, std::span<const NativeFrame> frames,
                         uint32_t stack) {
    constexpr size_t kMostSteps = 1U << 19U;
    constexpr size_t kMostSlots = 1U << 17U;
    if (steps_.size() > kMostSteps || count_ * 2 >= kMostSlots) *this = {};
    const size_t earlier_steps = steps_.size();
    Signature signature{static_cast<uint32_t>(earlier_steps)};
    uint64_t shape = 0;
    uintptr_t place = base;
    for (size_t i = 0; i + 1 < frames.size(); ++i) {
        if (frames[i].top <= place + sizeof(place)) continue;
        const uintptr_t next = frames[i].top - sizeof(place);
        steps_.push_back(std::min<uintptr_t>((next - place) / sizeof(place), UINT16_MAX));
        shape = mix(shape, uint64_t{steps_.back()});
        signature.hash = add_address(signature.hash, frames[i + 1].instruction + 1);
        ++signature.count;
        place = next;
    }
    // Not every processor, nor a signal's frame, keeps them there. A huge frame's step falls short, too.
    const bool usable = signature.count > 0 && holds(base, signature);
    if (usable) signature.first = firsts_.try_emplace(shape, signature.first).first->second;
    if (!usable || signature.first != earlier_steps) steps_.resize(earlier_steps);
    if (!usable) return;
    if (count_ * 2 >= slots_.size()) {
        count_ = 0;
        for (const Known& known : std::exchange(slots_, std::vector<Known>(slots_.size() * 2))) {
            if (known.stack != 0) insert(known);
        }
    }
    insert({mix(python_key, base), signature, stack});
}

}  // namespace graphlens::profiler
