#include "runtime/gpu/compiler.hpp"

#include <nvrtc.h>

#include <array>

#include "core/support/error.hpp"

namespace graphlens::runtime {

std::string compile_cuda(const std::string& source, int architecture) {
    // Hopper's tensor-core instructions need the target that is its alone.
    const std::string target =
        fmt::format("--gpu-architecture=sm_{}{}", architecture, architecture == 90 ? "a" : "");
    const std::array options{target.c_str(), "--std=c++17", "--disable-warnings",
                             "--device-as-default-execution-space"};
    nvrtcProgram program = nullptr;
    nvrtcResult status = nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
    if (status == NVRTC_SUCCESS) status = nvrtcCompileProgram(program, options.size(), options.data());
    const bool compiled = status == NVRTC_SUCCESS;
    size_t size = 0;
    (compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size);
    std::string output(size, '\0');
    (compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, output.data());
    nvrtcDestroyProgram(&program);
    if (!compiled)
        throw MachineError("compiling a kernel failed: {}\n{}", nvrtcGetErrorString(status),
                           output.substr(0, output.find('\0')));
    return output;
}

std::string compiler_identity(int architecture) {
    int major = 0;
    int minor = 0;
    nvrtcVersion(&major, &minor);
    return fmt::format("graphlens {} NVRTC {}.{} sm_{}", GRAPHLENS_VERSION, major, minor, architecture);
}

}  // namespace graphlens::runtime
