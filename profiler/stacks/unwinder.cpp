#include "profiler/stacks/unwinder.hpp"

#include <pthread.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <bit>
#include <optional>

#ifdef __x86_64__
/// libgcc's reading of the unwind tables at one address.
struct FrameState {
    static constexpr size_t kColumns = 18;
    void* cfa;
    void* eh_ptr;
    long cfa_offset;
    long args_size;
    std::array<long, kColumns> reg_or_offset;
    unsigned short cfa_reg;
    unsigned short retaddr_column;
    std::array<char, kColumns> saved;
};
FrameState* frame_state_for(void* instruction, FrameState* state) asm("__frame_state_for");
#endif

namespace graphlens::profiler {
namespace {

/// Reads the unwind tables again for every frame, which takes microseconds each.
size_t unwind_with_libgcc(std::span<NativeFrame> frames) {
    struct Walk {
        std::span<NativeFrame> frames;
        size_t count = 0;
    } walk{frames};
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* state) {
            auto& [output, count] = *static_cast<Walk*>(state);
            int interrupted = 0;
            const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
            if (count > 0) output[count - 1].top = _Unwind_GetCFA(context);
            if (address == 0 || count == output.size()) return _URC_END_OF_STACK;
            output[count++] = {interrupted != 0 ? address : address - 1, _Unwind_GetCFA(context)};
            return _URC_NO_REASON;
        },
        &walk);
    return walk.count;
}

#ifdef __x86_64__

/// How to get from a frame to its caller's.
struct Rule {
    enum class Base : uint8_t { unread, stack_pointer, frame_pointer, outermost, unusual };
    int32_t top_offset = 0;
    int16_t saved_frame_pointer = 0;  ///< Relative to the top, or 0 if the register is untouched.
    Base base = Base::unread;
    uint8_t unused = 0;
};

Rule read_rule(uintptr_t instruction) {
    constexpr size_t kFramePointer = 6;
    constexpr size_t kStackPointer = 7;
    constexpr size_t kReturnAddress = 16;
    constexpr char kUnsaved = 0;
    constexpr char kSavedAtOffset = 1;
    if (function_start(instruction) == 0) return {.base = Rule::Base::outermost};
    // Newer libgcc releases may fill in more columns.
    std::array<FrameState, 2> room{};
    const FrameState* state = frame_state_for(reinterpret_cast<void*>(instruction), room.data());
    if (state == nullptr) return {.base = Rule::Base::unusual};
    if (state->saved[kReturnAddress] != kSavedAtOffset) return {.base = Rule::Base::outermost};
    const bool saved = state->saved[kFramePointer] == kSavedAtOffset;
    const Rule rule{static_cast<int32_t>(state->cfa_offset),
                    static_cast<int16_t>(saved ? state->reg_or_offset[kFramePointer] : 0),
                    state->cfa_reg == kStackPointer ? Rule::Base::stack_pointer : Rule::Base::frame_pointer};
    const bool usual = (state->cfa_reg == kStackPointer || state->cfa_reg == kFramePointer) &&
                       state->reg_or_offset[kReturnAddress] == -8 && rule.top_offset == state->cfa_offset &&
                       (saved ? rule.saved_frame_pointer == state->reg_or_offset[kFramePointer]
                              : state->saved[kFramePointer] == kUnsaved);
    return usual ? rule : Rule{.base = Rule::Base::unusual};
}

/// Looks in a table that all threads fill without locks.
Rule rule_at(uintptr_t instruction) {
    constexpr unsigned kSlotBits = 16;
    constexpr size_t kMostProbes = 8;
    struct Slot {
        std::atomic<uintptr_t> instruction;
        std::atomic<uint64_t> rule;
    };
    static std::array<Slot, size_t{1} << kSlotBits> slots;
    const size_t first = instruction * 0x9e3779b97f4a7c15U >> (64 - kSlotBits);
    for (size_t probe = 0; probe < kMostProbes; ++probe) {
        Slot& slot = slots[(first + probe) % slots.size()];
        uintptr_t owner = slot.instruction.load(std::memory_order_relaxed);
        if (owner == 0 && slot.instruction.compare_exchange_strong(owner, instruction)) owner = instruction;
        if (owner != instruction) continue;
        auto rule = std::bit_cast<Rule>(slot.rule.load(std::memory_order_relaxed));
        if (rule.base == Rule::Base::unread) {
            rule = read_rule(instruction);
            slot.rule.store(std::bit_cast<uint64_t>(rule), std::memory_order_relaxed);
        }
        return rule;
    }
    return read_rule(instruction);
}

/// Reads nothing outside `stack`, whatever the rules say. Gives up at a frame that needs libgcc.
[[gnu::noinline, gnu::no_sanitize_address]] std::optional<size_t> unwind_with_rules(
    AddressRange stack, std::span<NativeFrame> frames) {
    const auto word_at = [](uintptr_t address) { return *reinterpret_cast<const uintptr_t*>(address); };
    const auto own_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    if (!stack.contains(own_frame)) return std::nullopt;
    uintptr_t frame_pointer = word_at(own_frame);
    uintptr_t stack_pointer = own_frame + 16;
    size_t count = 0;
    while (count < frames.size() && word_at(stack_pointer - 8) != 0) {
        const uintptr_t instruction = word_at(stack_pointer - 8) - 1;
        const Rule rule = rule_at(instruction);
        if (rule.base == Rule::Base::unusual) return std::nullopt;
        if (rule.base == Rule::Base::outermost) {
            frames[count++] = {instruction, stack_pointer};
            break;
        }
        const uintptr_t top =
            (rule.base == Rule::Base::stack_pointer ? stack_pointer : frame_pointer) + rule.top_offset;
        if (top <= stack_pointer || top > stack.end) break;
        frames[count++] = {instruction, top};
        if (rule.saved_frame_pointer != 0) {
            const uintptr_t slot = top + rule.saved_frame_pointer;
            if (slot < stack_pointer || slot + 8 > top) break;
            frame_pointer = word_at(slot);
        }
        stack_pointer = top;
    }
    return count;
}

#endif

}  // namespace

AddressRange own_stack() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void* begin = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &begin, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<uintptr_t>(begin), reinterpret_cast<uintptr_t>(begin) + size};
}

size_t unwind([[maybe_unused]] AddressRange stack, std::span<NativeFrame> frames) {
#ifdef __x86_64__
    if (const auto count = unwind_with_rules(stack, frames)) return *count;
#endif
    return unwind_with_libgcc(frames);
}

uintptr_t function_start(uintptr_t instruction) {
    // It expects a return address, and steps back by one.
    return reinterpret_cast<uintptr_t>(
        _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(instruction + 1)));
}

}  // namespace graphlens::profiler
