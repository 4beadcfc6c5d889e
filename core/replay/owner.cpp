#include "core/replay/owner.hpp"

#include <optional>
#include <string_view>

#include "core/support/text.hpp"

namespace graphlens::core::replay {
namespace {

std::optional<Owner> installed_owner(std::string_view path) {
    constexpr std::string_view kInstalled = "-packages/";
    const size_t position = path.rfind(kInstalled);
    if (position == std::string_view::npos) return std::nullopt;
    const bool framework = starts_with_any(
        path.substr(position + kInstalled.size()),
        {"torch/", "cupy/", "cupyx/", "cupy_backends/", "jax/", "jaxlib/", "jax_plugins/", "triton/",
         "nvidia/", "cuda/", "numba/", "numba_cuda/", "numpy/", "tensorflow/", "nvtx/"});
    return framework ? Owner::platform : Owner::package;
}

Owner python_owner(std::string_view file) {
    if (const auto owner = installed_owner(file)) return *owner;
    if (starts_with_any(file, {"<frozen", "<eval_with_key"}) ||
        contains_any(file, {"/lib/python3", "/lib64/python3", "/torchinductor_", "/torch/cuda/", "/torch/nn/",
                            "/torch/_", "/torch/autograd/", "/torch/optim/", "/torch/utils/"})) {
        return Owner::platform;
    }
    // Generated code, and the launcher that pip writes for a package's command.
    const bool launcher = contains_any(file, {"/bin/"}) && !file.ends_with(".py");
    return file == "<string>" || launcher ? Owner::package : Owner::user;
}

bool is_platform_binary(std::string_view path) {
    return contains_any(path, {"/lib-dynload/"}) ||
           starts_with_any(
               base_name(path),
               {"libc.so",    "libc-2",        "libstdc++",   "libc++",      "libgcc",    "libgomp",
                "libpthread", "ld-linux",      "libffi",      "python",      "libpython", "libtorch",
                "libc10",     "libcuda.",      "libcudart",   "libcupti",    "libcublas", "libcudnn",
                "libcufft",   "libcurand",     "libcusolver", "libcusparse", "libnccl",   "libnvinfer",
                "libnvrtc",   "libnvToolsExt", "libnvidia"});
}

Owner native_owner(const Frame& frame) {
    if (is_platform_binary(frame.binary)) return Owner::platform;
    const std::optional<Owner> installed = installed_owner(frame.binary);
    const bool platform_code =
        frame.line == 0
            ? frame.binary.empty() || frame.function == "_start" ||
                  starts_with_any(frame.function,
                                  {"cuda", "__cuda", "libcudart", "cublas", "cudnn", "nvtx", "std::"})
            : contains_any(frame.file, {"/usr/include/", "/usr/lib/gcc/", "/include/c++/", "-linux/include/",
                                        "/cuda/include/", "/include/crt/", "/nvtx3/", "/torch/include/",
                                        "/pybind11/", "/thrust/", "/cub/", "tmpxft_", ".cudafe1."}) ||
                  base_name(frame.file) == "cuda_runtime.h";
    if (platform_code) return Owner::platform;
    return installed.value_or(frame.line == 0 ? Owner::package : Owner::user);
}

}  // namespace

Owner owner_of(const Frame& frame) {
    if (frame.language == Language::garbage_collector) return Owner::platform;
    return frame.language == Language::python ? python_owner(frame.file) : native_owner(frame);
}

bool is_driver_frame(const Frame& frame) {
    return starts_with_any(base_name(frame.binary), {"libcuda.", "libcupti.", "libgraphlens_light."});
}

}  // namespace graphlens::core::replay
