#include "profiler/cuda/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "profiler/cuda/api_call.hpp"
#include "profiler/cuda/driver.hpp"

namespace graphlens::profiler {
namespace {

struct Kernels {
    std::mutex mutex;
    uint32_t defined = 0;
    uint64_t unloads = 0;
    std::unordered_map<CUfunction, Kernel> known;
    Kernel unknown;
};

Kernels& kernels() {
    static auto& state = *new Kernels;
    return state;
}

/// Launches take a CUkernel wherever they take a CUfunction, but the queries do not.
bool query_kernel(CUfunction function, Kernel& kernel) {
    auto* library_kernel = reinterpret_cast<CUkernel>(function);
    const char* symbol = nullptr;
    const bool is_function = driver.cuFuncGetName(&symbol, function) == CUDA_SUCCESS;
    if (!is_function && driver.cuKernelGetName(&symbol, library_kernel) != CUDA_SUCCESS) return false;
    if (symbol == nullptr) return false;
    kernel.symbol = symbol;
    for (Kernel::Parameter next;;) {
        const size_t index = kernel.parameters.size();
        if ((is_function ? driver.cuFuncGetParamInfo(function, index, &next.offset, &next.size)
                         : driver.cuKernelGetParamInfo(library_kernel, index, &next.offset, &next.size)) !=
            CUDA_SUCCESS)
            return true;
        kernel.parameters.push_back(next);
        kernel.argument_bytes = std::max<size_t>(kernel.argument_bytes, next.offset + next.size);
    }
}

void define(ApiCall& call, Kernel& kernel) {
    kernel.id = ++kernels().defined;
    call.emit([&](format::Builder& builder) {
        std::vector<flatbuffers::Offset<format::Parameter>> parameters;
        parameters.reserve(kernel.parameters.size());
        for (const auto& [offset, size] : kernel.parameters)
            parameters.push_back(format::CreateParameter(builder, offset, size));
        return format::CreateKernelDefinedDirect(builder, kernel.symbol.c_str(), &parameters);
    });
}

[[gnu::noinline]] const Kernel& ask_driver(ApiCall& call, CUfunction function,
                                           std::unique_lock<std::mutex>& lock) {
    const bool valid_handle =
        function != nullptr && (call.succeeded() || call.result() == CUDA_ERROR_INVALID_VALUE ||
                                call.result() >= CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    Kernel asked{.unloads = kernels().unloads};
    lock.unlock();
    const bool answered = valid_handle && query_kernel(function, asked);
    lock.lock();
    if (!answered) return kernels().unknown;
    Kernel& known = kernels().known[function];
    if (known.id != 0 && known.symbol == asked.symbol && known.parameters == asked.parameters) {
        asked.id = known.id;
    } else {
        define(call, asked);
    }
    return known = std::move(asked);
}

}  // namespace

void Kernel::copy_arguments(void** values, uint8_t* destination) const {
    for (const auto& [offset, size] : parameters) {
        if (const void* value = *values++) std::memcpy(destination + offset, value, size);
    }
}

HeldKernel find_kernel(ApiCall& call, CUfunction function) {
    Kernels& state = kernels();
    std::unique_lock lock(state.mutex);
    const auto known = state.known.find(function);
    const bool is_current = known != state.known.end() && known->second.unloads == state.unloads;
    const Kernel& kernel = is_current ? known->second : ask_driver(call, function, lock);
    return {std::move(lock), kernel};
}

void doubt_kernels() {
    const std::scoped_lock lock(kernels().mutex);
    ++kernels().unloads;
}

}  // namespace graphlens::profiler
