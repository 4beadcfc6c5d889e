#pragma once

#include <cuda.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

/// Learns each kernel's name and parameters from the driver, once.
namespace graphlens::profiler {

class ApiCall;

struct Kernel {
    struct Parameter {
        size_t offset = 0;
        size_t size = 0;

        bool operator==(const Parameter&) const = default;
    };

    /// Lays out the values of a launch in `argument_bytes` bytes.
    void copy_arguments(void** values, uint8_t* destination) const;

    uint32_t id = 0;  ///< 0 if the driver does not know it.
    uint32_t argument_bytes = 0;
    uint64_t unloads = 0;  ///< How many there had been when the driver was last asked.
    std::vector<Parameter> parameters;
    std::string symbol;
};

/// No other thread can look up a kernel while it lives.
struct HeldKernel {
    std::unique_lock<std::mutex> lock;
    const Kernel& kernel;
};

HeldKernel find_kernel(ApiCall& call, CUfunction function);

/// Handles may be used again once their module is unloaded, so each has to be looked up anew.
void doubt_kernels();

}  // namespace graphlens::profiler
