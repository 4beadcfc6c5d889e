#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

/// What the preloaded wrappers and the recorder know of each other.
namespace graphlens::profiler {

/// A call of any driver function. Each takes up to 16 words and 2 floating-point numbers, and passing on more
/// than it takes does no harm.
struct WrappedCall {
    using Words = std::array<uint64_t, 16>;

    uint32_t index;  ///< Among the symbols that the recorder was given.
    void* function;
    std::array<double, 2> reals;
    Words words;

    int run() const {
        return std::apply(
            [&](auto... word) {
                return reinterpret_cast<int (*)(double, double, decltype(word)...)>(function)(
                    reals[0], reals[1], word...);
            },
            words);
    }
};

/// Runs the call, and returns its result.
using WatchFunction = int (*)(const WrappedCall& call);

/// The recorder's entry point. It returns null if nothing is being recorded.
using AttachFunction = WatchFunction (*)(const char* const* symbols, size_t count);
inline constexpr const char* kAttachSymbol = "InitializeInjectionWrappers";

}  // namespace graphlens::profiler
