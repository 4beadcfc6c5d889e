// CUPTI allocates a block, offers it to a std::unordered_map, and ignores that the key was there already. The
// map then frees the node that it had made for it. Both calls are known by the machine code after them, so
// any other build of CUPTI is left as it is.

#include "profiler/cupti/leak_guard.hpp"

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "profiler/recorder/import_patch.hpp"

namespace graphlens::profiler {
namespace {

constexpr size_t kBlockBytes = 24;
constexpr std::string_view kAfterBlockIsAllocated =
    "\x48\x8b\x55\xa0\x48\x8b\x75\xa8\x4c\x89\xff\x49\x89\xc4\x48\x8b\x82";
constexpr std::string_view kAfterNodeIsFreed =
    "\x48\x83\xc4\x08\x4c\x89\xe0\x4c\x89\xea\x5b\x41\x5c\x41\x5d\x5d\xc3";

struct Blocks {
    void* allocated = nullptr;  ///< By the latest allocation.
    void* offered = nullptr;    ///< By the one before, so that the latest is its node.
    void* lost = nullptr;
};
thread_local Blocks blocks;

bool code_is(const void* address, std::string_view code) {
    return std::memcmp(address, code.data(), code.size()) == 0;
}

void* on_malloc(size_t bytes) {
    Blocks& own = blocks;
    own.offered = std::exchange(own.allocated, nullptr);
    if (bytes != kBlockBytes || !code_is(__builtin_return_address(0), kAfterBlockIsAllocated))
        return std::malloc(bytes);
    return own.allocated = own.lost != nullptr ? std::exchange(own.lost, nullptr) : std::malloc(bytes);
}

void on_free(void* memory) {
    Blocks& own = blocks;
    void* offered = std::exchange(own.offered, nullptr);
    // CUPTI still writes to the block before it returns, so it cannot be freed here.
    if (offered != nullptr && code_is(__builtin_return_address(0), kAfterNodeIsFreed)) own.lost = offered;
    std::free(memory);
}

}  // namespace

void guard_against_cupti_leak() {
    constexpr std::string_view kLibrary = "libcupti.so";
    if (redirect_imports(kLibrary, "malloc", reinterpret_cast<void*>(on_malloc),
                         reinterpret_cast<void*>(std::malloc)) > 0)
        redirect_imports(kLibrary, "free", reinterpret_cast<void*>(on_free),
                         reinterpret_cast<void*>(std::free));
}

}  // namespace graphlens::profiler
