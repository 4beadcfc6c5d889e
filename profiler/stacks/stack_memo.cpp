#include "profiler/stacks/stack_memo.hpp"

#include <utility>

#include "profiler/recorder/hash.hpp"

namespace graphlens::profiler {
namespace {

/// Native code that makes more calls than this from one depth is quicker to unwind than to look up.
constexpr size_t kMostProbes = 32;

}  // namespace

[[gnu::no_sanitize_address]] bool StackMemo::holds(Signature signature) const {
    for (uint32_t i = signature.first; i < signature.first + signature.count; ++i) {
        if (*addresses_[i].place != addresses_[i].value) return false;
    }
    return true;
}

uint32_t StackMemo::find(uintptr_t base, uint64_t python_key) const {
    const uint64_t key = mix(python_key, base);
    for (size_t probe = 0; probe < kMostProbes; ++probe) {
        const Known& known = slots_[(key + probe) & (slots_.size() - 1)];
        if (known.stack == 0 || (known.key == key && holds(known.signature))) return known.stack;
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
    constexpr size_t kMostAddresses = 1U << 17U;
    constexpr size_t kMostSlots = 1U << 17U;
    if (addresses_.size() > kMostAddresses || count_ * 2 >= kMostSlots) *this = {};
    Signature signature{static_cast<uint32_t>(addresses_.size())};
    uint64_t hash = 0;
    for (size_t i = 0; i + 1 < frames.size(); ++i) {
        if (frames[i].top <= base) continue;
        addresses_.push_back(
            {reinterpret_cast<const uintptr_t*>(frames[i].top) - 1, frames[i + 1].instruction + 1});
        hash = mix(mix(hash, frames[i].top), frames[i + 1].instruction);
        ++signature.count;
    }
    // Not every processor, nor a signal's frame, keeps them there.
    const bool usable = signature.count > 0 && holds(signature);
    if (!usable || !signatures_.try_emplace(hash, signature).second) addresses_.resize(signature.first);
    if (!usable) return;
    if (count_ * 2 >= slots_.size()) {
        count_ = 0;
        for (const Known& known : std::exchange(slots_, std::vector<Known>(slots_.size() * 2))) {
            if (known.stack != 0) insert(known);
        }
    }
    insert({mix(python_key, base), signatures_[hash], stack});
}

}  // namespace graphlens::profiler
