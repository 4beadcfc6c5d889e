// The library that --light preloads. It stands in for each of the driver's functions, however the program
// finds it: by linking, by dlsym or by cuGetProcAddress. Every process that the command starts loads it, so
// it needs only the C library, and brings in the recorder only once the driver is started.

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "profiler/light/wrapped_call.hpp"

namespace graphlens::profiler {
namespace {

// The list is sorted.
enum Index : uint32_t {  // NOLINT(performance-enum-size)
#define DRIVER_FUNCTION(name) name##_index,
#include <driver_functions.inc>
#undef DRIVER_FUNCTION
    function_count
};

constexpr std::array<const char*, function_count> kSymbols = {
#define DRIVER_FUNCTION(name) #name,
#include <driver_functions.inc>
#undef DRIVER_FUNCTION
};

std::array<std::atomic<void*>, function_count> targets;
std::atomic<WatchFunction> watch{nullptr};

using Lookup = void* (*)(void* library, const char* symbol) noexcept;

Lookup next_dlsym() {
    static std::atomic<Lookup> next{nullptr};
    if (next == nullptr) next = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
    return next;
}

uint32_t index_of(std::string_view symbol) {
    const auto* found = std::lower_bound(kSymbols.begin(), kSymbols.end(), symbol);
    return found != kSymbols.end() && *found == symbol ? static_cast<Index>(found - kSymbols.begin())
                                                       : function_count;
}

/// What a linked call would have reached without this library.
void* target_of(uint32_t index) {
    if (void* known = targets[index].load(std::memory_order_relaxed)) return known;
    void* target = next_dlsym()(RTLD_NEXT, kSymbols[index]);
    // A library that was opened privately has the driver in a scope of its own.
    void* driver = target == nullptr ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (driver != nullptr) target = next_dlsym()(driver, kSymbols[index]);
    return targets[index] = target;
}

void attach_recorder() {
    constexpr std::string_view kRecorder = "/libgraphlens_recorder.so";
    Dl_info own{};
    std::array<char, PATH_MAX + kRecorder.size()> path{};
    if (dladdr(&watch, &own) == 0 || realpath(own.dli_fname, path.data()) == nullptr) return;
    std::memcpy(std::strrchr(path.data(), '/'), kRecorder.data(), kRecorder.size() + 1);
    void* recorder = dlopen(path.data(), RTLD_NOW);
    void* attach = recorder != nullptr ? next_dlsym()(recorder, kAttachSymbol) : nullptr;
    if (attach != nullptr) watch = reinterpret_cast<AttachFunction>(attach)(kSymbols.data(), kSymbols.size());
}

void* wrapper_for(const char* symbol, void* function);

/// The driver hands out the addresses of its exported functions, whose names tell their versions.
void wrap_found_function(void*& function) {
    Dl_info found{};
    if (function != nullptr && dladdr(function, &found) != 0 && found.dli_sname != nullptr)
        function = wrapper_for(found.dli_sname, function);
}

[[gnu::noinline]] int forward(uint32_t index, std::array<double, 2> reals, const WrappedCall::Words& words) {
    constexpr int kNotFound = 500;
    const WrappedCall call{index, target_of(index), reals, words};
    if (call.function == nullptr) return kNotFound;
    if (index == cuInit_index && watch == nullptr) attach_recorder();
    const WatchFunction watcher = watch.load(std::memory_order_acquire);
    const int result = watcher != nullptr ? watcher(call) : call.run();
    if (result == 0 && (index == cuGetProcAddress_index || index == cuGetProcAddress_v2_index))
        wrap_found_function(*reinterpret_cast<void**>(words[1]));
    return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
using Word = uint64_t;
#define DRIVER_FUNCTION(name)                                                                              \
    extern "C" [[gnu::visibility("default")]] int name(double x, double y, Word a, Word b, Word c, Word d, \
                                                       Word e, Word f, Word g, Word h, Word i, Word j,     \
                                                       Word k, Word l, Word m, Word n, Word o, Word p) {   \
        return forward(name##_index, {x, y}, {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p});            \
    }
#include <driver_functions.inc>
#undef DRIVER_FUNCTION
// NOLINTEND(readability-identifier-naming)

namespace {

/// The function itself unless its wrapper leads to it.
void* wrapper_for(const char* symbol, void* function) {
    static constexpr std::array<decltype(&cuInit), function_count> kWrappers = {
#define DRIVER_FUNCTION(name) name,
#include <driver_functions.inc>
#undef DRIVER_FUNCTION
    };
    const uint32_t index = index_of(symbol);
    const bool wraps = index != function_count && function != nullptr && target_of(index) == function;
    return wraps ? reinterpret_cast<void*>(kWrappers[index]) : function;
}

[[gnu::noinline]] bool is_ours_to_find(void* library, const char* symbol) {
    return library != RTLD_NEXT && symbol[0] == 'c' && symbol[1] == 'u' && index_of(symbol) != function_count;
}

[[gnu::noinline]] void* find_driver_function(void* library, const char* symbol) {
    // The lookup comes last, so that dlerror tells of it.
    const bool exists = target_of(index_of(symbol)) != nullptr;
    return wrapper_for(symbol,
                       next_dlsym()(library == RTLD_DEFAULT && !exists ? RTLD_NEXT : library, symbol));
}

}  // namespace
}  // namespace graphlens::profiler

// dlsym looks at who calls it, so the last line has to compile to a jump.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] void* dlsym(void* library, const char* symbol) noexcept {
    using namespace graphlens::profiler;
    if (is_ours_to_find(library, symbol)) return find_driver_function(library, symbol);
    return next_dlsym()(library, symbol);
}
