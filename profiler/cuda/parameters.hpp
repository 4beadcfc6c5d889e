#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

/// Handlers take CUPTI's struct of a function's parameters. These make and read one, whatever the function.
namespace graphlens::profiler {

using ParameterRoom = std::array<uint64_t, 16>;

/// Becomes a parameter of any type that is passed in one register.
struct ArgumentWord {
    uint64_t bits;

    template <class Parameter>
    operator Parameter() const {  // NOLINT(google-explicit-constructor)
        Parameter parameter;
        static_assert(sizeof(parameter) <= sizeof(bits));  // NOLINT(bugprone-sizeof-expression)
        std::memcpy(static_cast<void*>(&parameter), &bits,
                    sizeof(parameter));  // NOLINT(bugprone-sizeof-expression)
        return parameter;
    }
};

template <class Parameters, size_t... kPositions>
void pack_parameters(const uint64_t* words, ParameterRoom& room) {
    if constexpr (requires { Parameters{ArgumentWord{kPositions}..., ArgumentWord{}}; }) {
        pack_parameters<Parameters, kPositions..., sizeof...(kPositions)>(words, room);
    } else {
        static_assert(sizeof(Parameters) <= sizeof(room));
        new (room.data()) Parameters{ArgumentWord{words[kPositions]}...};
    }
}

using StreamGetter = CUstream (*)(const void* parameters);

/// Null for a function that takes no stream.
template <class Parameters>
constexpr StreamGetter stream_getter() {
    if constexpr (requires(Parameters given) { given.hStream; }) {
        return [](const void* given) { return static_cast<const Parameters*>(given)->hStream; };
    } else if constexpr (requires(Parameters given) { given.stream; }) {
        return [](const void* given) { return static_cast<const Parameters*>(given)->stream; };
    } else if constexpr (requires(Parameters given) { given.config->hStream; }) {
        return [](const void* given) { return static_cast<const Parameters*>(given)->config->hStream; };
    } else {
        return nullptr;
    }
}

}  // namespace graphlens::profiler
