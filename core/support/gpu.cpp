#include "core/support/gpu.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace graphlens {

std::optional<std::string> why_no_gpu() {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (driver == nullptr) return "no NVIDIA driver is installed (libcuda.so.1 was not found)";
    auto* init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
    auto* get_version = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDriverGetVersion"));
    auto* get_error = reinterpret_cast<int (*)(int, const char**)>(dlsym(driver, "cuGetErrorString"));
    if (init == nullptr || get_version == nullptr || get_error == nullptr)
        return "libcuda.so.1 is not a CUDA driver";
    if (const int result = init(0); result != 0) {
        const char* cause = nullptr;
        get_error(result, &cause);
        return fmt::format("the NVIDIA driver did not start: {}", cause != nullptr ? cause : "unknown error");
    }
    int version = 0;
    get_version(&version);
    if (version < 13000) {
        return fmt::format("the NVIDIA driver supports CUDA {}.{}, and 13.0 is needed (driver 580 or newer)",
                           version / 1000, version % 1000 / 10);
    }
    return std::nullopt;
}

}  // namespace graphlens
