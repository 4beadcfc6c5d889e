#include "profiler/recorder/pageable_memory.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "profiler/recorder/hash.hpp"
#include "profiler/recorder/import_patch.hpp"
#include "profiler/recorder/recorder.hpp"

namespace graphlens::profiler {
namespace {

using format::MemoryKind;

struct OwningFrame {
    uint32_t thread = 0;
    uintptr_t top = 0;
    uintptr_t function = 0;
    uintptr_t last_word = 0;  ///< On x86-64, its return address.

    bool operator==(const OwningFrame&) const = default;
};

struct Followed {
    std::mutex mutex;
    std::unordered_map<uint64_t, OwningFrame> in_frames;
    std::set<uint64_t> on_heap;
};

Followed& followed() {
    static auto& state = *new Followed;
    return state;
}

// Every free() of the program passes this filter of the pages that hold a followed address.
constexpr unsigned kPageBits = 12;
std::array<std::atomic<bool>, 1U << 14U> marked_pages;
std::atomic<bool>& page_mark(uint64_t page) { return marked_pages[page % marked_pages.size()]; }

struct Heap {
    void (*free)(void*) = nullptr;
    void* (*realloc)(void*, size_t) = nullptr;
    size_t (*usable_size)(void*) = nullptr;
};
Heap heap;

void note_release(uint64_t begin, size_t bytes) {
    bool marked = false;
    for (uint64_t page = begin >> kPageBits; page <= (begin + bytes) >> kPageBits && !marked; ++page) {
        marked = page_mark(page).load(std::memory_order_relaxed);
    }
    if (!marked) return;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        const std::scoped_lock lock(followed().mutex);
        auto& addresses = followed().on_heap;
        for (auto next = addresses.lower_bound(begin); next != addresses.end() && *next < begin + bytes;
             next = addresses.erase(next)) {
            thread.emit_freed(thread.call_here("free"), MemoryKind::pageable, *next);
        }
    });
}

void on_free(void* block) {
    if (block != nullptr) note_release(word_of(block), heap.usable_size(block));
    heap.free(block);
}

void* on_realloc(void* block, size_t bytes) {
    const size_t old_bytes = block != nullptr ? heap.usable_size(block) : 0;
    const uint64_t old_address = word_of(block);
    void* moved = heap.realloc(block, bytes);
    if (old_bytes != 0 && moved != nullptr && word_of(moved) != old_address)
        note_release(old_address, old_bytes);
    return moved;
}

/// The library's definition of a function, if that is the one that the program calls.
template <class Function>
bool find_in_use(Function*& function, void* library, const char* symbol) {
    void* own = dlsym(library, symbol);
    void* in_use = dlsym(RTLD_DEFAULT, symbol);
    function = reinterpret_cast<Function*>(own);
    // A program that takes the function's address holds a stub for it.
    Dl_info info{};
    void* entry = nullptr;
    const bool is_stub = dladdr1(in_use, &info, &entry, RTLD_DL_SYMENT) != 0 && entry != nullptr &&
                         static_cast<const Elf64_Sym*>(entry)->st_shndx == SHN_UNDEF;
    return own != nullptr && (own == in_use || is_stub);
}

/// The heap is followed only if one library provides all three functions, so that they agree on its blocks.
bool find_heap() {
    dl_find_object provider{};
    if (_dl_find_object(dlsym(RTLD_DEFAULT, "malloc_usable_size"), &provider) != 0) return false;
    const char* name = provider.dlfo_link_map->l_name;
    void* library = name[0] != '\0' ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    return library != nullptr && find_in_use(heap.free, library, "free") &&
           find_in_use(heap.realloc, library, "realloc") &&
           find_in_use(heap.usable_size, library, "malloc_usable_size");
}

uint64_t binaries_ever_loaded() {
    uint64_t count = 0;
    dl_iterate_phdr([](dl_phdr_info* binary, size_t /*size*/,
                       void* result) { return *static_cast<uint64_t*>(result) = binary->dlpi_adds, 1; },
                    &count);
    return count;
}

void hook_heap(ThreadRecorder& thread) {
    static std::atomic_flag searched;
    static std::atomic<bool> found{false};
    static std::atomic<uint64_t> hooked_binaries{0};
    if (!searched.test_and_set()) {
        found = find_heap();
        if (!found)
            thread.emit_gap("the program has its own malloc, so freed pageable memory goes unseen", false);
    }
    const uint64_t binaries = binaries_ever_loaded();
    if (!found || hooked_binaries.exchange(binaries) == binaries) return;
    redirect_imports("", "free", reinterpret_cast<void*>(on_free), reinterpret_cast<void*>(heap.free));
    redirect_imports("", "realloc", reinterpret_cast<void*>(on_realloc),
                     reinterpret_cast<void*>(heap.realloc));
}

uintptr_t last_word_of(uintptr_t top) {
    uintptr_t word = 0;
    read_own_memory(top - sizeof(word), &word, sizeof(word));
    return word;
}

/// The position, in the latest walk, of the innermost native frame whose top is above `address`.
std::optional<size_t> frame_above(const StackWalk& walk, uintptr_t address) {
    const auto frames = walk.frames();
    const auto found = std::ranges::find_if(
        frames, [&](const auto& frame) { return frame.native != nullptr && frame.native->top > address; });
    return found != frames.end() && walk.stack().contains(found->native->top - 1)
               ? std::optional<size_t>(found - frames.begin())
               : std::nullopt;
}

bool has_returned(ThreadRecorder& thread, const OwningFrame& owner) {
    if (owner.thread == thread.id()) {
        thread.walk().walk();
        if (const auto position = frame_above(thread.walk(), owner.top - 1)) {
            const NativeFrame& frame = *thread.walk().frames()[*position].native;
            if (frame.top != owner.top) return true;
            // The same function at the same depth has its variables where they were.
            if (function_start(frame.instruction) == owner.function) return false;
        }
    }
#ifdef __x86_64__
    return last_word_of(owner.top) != owner.last_word;
#else
    return false;
#endif
}

}  // namespace

void follow_pageable(ThreadRecorder& thread, uint64_t address, uint64_t bytes) {
    format::Call call = thread.call_without_stack();
    if (!thread.walk().stack().contains(address)) {
        hook_heap(thread);
        page_mark(address >> kPageBits) = true;
        const std::scoped_lock lock(followed().mutex);
        if (followed().on_heap.insert(address).second)
            thread.emit_allocated(call, MemoryKind::pageable, address, bytes);
        return;
    }
    check_stack_frame(thread, address);
    thread.walk().walk();
    const auto position = frame_above(thread.walk(), address);
    if (!position) return;
    const NativeFrame& frame = *thread.walk().frames()[*position].native;
    const OwningFrame owner{thread.id(), frame.top, function_start(frame.instruction),
                            last_word_of(frame.top)};
    call = {call.start(), call.end(), thread.id(), thread.walked_stack(*position), 0};
    const std::scoped_lock lock(followed().mutex);
    if (followed().in_frames.insert_or_assign(address, owner).second)
        thread.emit_allocated(call, MemoryKind::stack_frame, address, bytes);
}

void check_stack_frame(ThreadRecorder& thread, uint64_t address) {
    const std::scoped_lock lock(followed().mutex);
    const auto found = followed().in_frames.find(address);
    if (found == followed().in_frames.end() || !has_returned(thread, found->second)) return;
    followed().in_frames.erase(found);
    thread.emit_freed(thread.call_without_stack(), MemoryKind::stack_frame, address);
}

bool read_own_memory(uint64_t address, void* destination, size_t bytes) {
    const iovec local{destination, bytes};
    const iovec remote{reinterpret_cast<void*>(address), bytes};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == static_cast<ssize_t>(bytes);
}

}  // namespace graphlens::profiler
