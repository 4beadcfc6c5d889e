#include "profiler/stacks/stack_memo.hpp"

#include "profiler/recorder/hash.hpp"

namespace graphlens::profiler {

[[gnu::no_sanitize_address]] bool StackMemo::holds(const Signature& signature) {
    for (const auto& [place, value] :
         signature) {  // NOLINT(readability-use-anyofallof): it would be sanitized.
        if (*place != value) return false;
    }
    return true;
}

uint32_t StackMemo::find(uintptr_t base, uint64_t python_key) const {
    const uint64_t key = mix(python_key, base);
    for (auto next = known_.find(key); next != known_.end() && next->first == key; ++next) {
        if (holds(*next->second.signature)) return next->second.stack;
    }
    return 0;
}

void StackMemo::remember(uintptr_t base, uint64_t python_key, std::span<const NativeFrame> frames,
                         uint32_t stack) {
    constexpr size_t kMostBytes = 4U << 20U;
    constexpr size_t kEntryBytes = 64;
    // Native code that makes many calls from one depth is quicker to unwind than to look up.
    constexpr size_t kMostAlike = 16;
    if (known_.count(mix(python_key, base)) >= kMostAlike) return;
    Signature signature;
    uint64_t hash = 0;
    for (size_t i = 0; i + 1 < frames.size(); ++i) {
        if (frames[i].top <= base) continue;
        signature.push_back(
            {reinterpret_cast<const uintptr_t*>(frames[i].top) - 1, frames[i + 1].instruction + 1});
        hash = mix(mix(hash, frames[i].top), frames[i + 1].instruction);
    }
    // Not every processor, nor a signal's frame, keeps them there.
    if (signature.empty() || !holds(signature)) return;
    if (bytes_ > kMostBytes) *this = {};
    const auto [shared, added] = signatures_.try_emplace(hash, std::move(signature));
    bytes_ += kEntryBytes + (added ? shared->second.capacity() * sizeof(ReturnAddress) : 0);
    known_.insert({mix(python_key, base), {&shared->second, stack}});
}

}  // namespace graphlens::profiler
