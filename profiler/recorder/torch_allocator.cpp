#include "profiler/recorder/torch_allocator.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "profiler/recorder/hash.hpp"
#include "profiler/recorder/import_patch.hpp"
#include "profiler/recorder/recorder.hpp"

namespace graphlens::profiler {
namespace {

// The allocator tells PyTorch's profiler of every block, through a function in another library, whether or
// not that profiler runs. Frees have a negative size.
constexpr std::string_view kAllocatorLibrary = "libc10_cuda";
constexpr const char* kReportSymbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
using Report = void (*)(void* block, int64_t bytes, size_t allocated, size_t reserved, uint16_t device);
std::atomic<Report> original_report{nullptr};

/// Marks of the latest blocks. The release of one that no graph can hold is not worth a stack.
std::array<std::atomic<uint64_t>, 512> recent_blocks;

void on_report(void* block, int64_t bytes, size_t allocated, size_t reserved, uint16_t device) {
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        constexpr auto kKind = format::MemoryKind::torch_block;
        std::atomic<uint64_t>& recent = recent_blocks[mix(0, block) % recent_blocks.size()];
        const uint64_t mark = mix(mix(0, block), addresses_held.load(std::memory_order_relaxed));
        if (bytes > 0) {
            recent.store(mark, std::memory_order_relaxed);
            thread.emit_allocated(thread.call_here(), kKind, word_of(block), bytes);
        } else if (bytes < 0) {
            const bool in_no_graph = recent.load(std::memory_order_relaxed) == mark;
            thread.emit_freed(in_no_graph ? thread.call_without_stack() : thread.call_here(), kKind,
                              word_of(block), -bytes);
        }
    });
    original_report.load()(block, bytes, allocated, reserved, device);
}

/// c10::DataPtr, which may be moved as bytes.
struct DataPointer {
    void* data;
    std::array<void*, 3> rest;
};
using AllocatePinned = DataPointer (*)(void* allocator, size_t bytes);
std::atomic<AllocatePinned> original_allocate_pinned{nullptr};

DataPointer on_allocate_pinned(void* allocator, size_t bytes) {
    const DataPointer block = original_allocate_pinned.load()(allocator, bytes);
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        if (block.data != nullptr)
            thread.emit_allocated(thread.call_here(), format::MemoryKind::torch_block, word_of(block.data),
                                  bytes);
    });
    return block;
}

/// The pinned allocator reports nothing. One of its blocks is known to be gone once it is handed out again.
void follow_pinned_allocator() {
    constexpr int8_t kCuda = 1;
    constexpr size_t kAllocateSlot = 2;  // c10::Allocator has only its destructor before it.
    void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    void* getter =
        library != nullptr ? dlsym(library, "_ZN2at16getHostAllocatorEN3c1010DeviceTypeE") : nullptr;
    void*** allocator = getter != nullptr ? reinterpret_cast<void*** (*)(int8_t)>(getter)(kCuda) : nullptr;
    if (allocator == nullptr) return;
    void** slot = *allocator + kAllocateSlot;
    original_allocate_pinned = reinterpret_cast<AllocatePinned>(*slot);
    redirect_slot(slot, reinterpret_cast<void*>(on_allocate_pinned));
}

std::string allocator_library_path() {
    std::string path;
    dl_iterate_phdr(
        [](dl_phdr_info* binary, size_t /*size*/, void* found) {
            if (std::string_view(binary->dlpi_name).find(kAllocatorLibrary) == std::string_view::npos)
                return 0;
            *static_cast<std::string*>(found) = binary->dlpi_name;
            return 1;
        },
        &path);
    return path;
}

}  // namespace

bool follow_torch_allocator(ThreadRecorder& thread) {
    static std::atomic_flag tried;
    static std::atomic<bool> following{false};
    if (tried.test()) return following;
    const std::string path = allocator_library_path();
    if (path.empty() || tried.test_and_set()) return following;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    original_report = library != nullptr ? reinterpret_cast<Report>(dlsym(library, kReportSymbol)) : nullptr;
    following = original_report != nullptr &&
                redirect_imports(kAllocatorLibrary, kReportSymbol, reinterpret_cast<void*>(on_report),
                                 reinterpret_cast<void*>(original_report.load())) > 0;
    if (following) follow_pinned_allocator();
    if (!following)
        thread.emit_gap("this PyTorch's allocator cannot be followed, so freed tensors go unseen", true);
    return following;
}

}  // namespace graphlens::profiler
