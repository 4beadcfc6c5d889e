#include "cli/doctor.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/replay/load.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/gpu.hpp"
#include "core/support/text.hpp"
#include "profiler/collector/record.hpp"

namespace graphlens::cli {
namespace {

namespace fs = std::filesystem;

struct Result {
    std::string subject;
    std::string state;
    std::string remedy;  ///< Empty if all is well.
};

/// In the places where the recorder and the runtime look.
void* open_library(const std::string& name) {
    for (const char* folder : {"", GRAPHLENS_CUDA_LIBRARIES "/", "/usr/local/cuda/lib64/",
                               "/usr/local/cuda/extras/CUPTI/lib64/"}) {
        if (void* library = dlopen((folder + name).c_str(), RTLD_LAZY)) return library;
    }
    return nullptr;
}

template <class Value = int, class... Arguments>
Value call(void* library, const char* function, Arguments... arguments) {
    void* found = dlsym(library, function);
    if (found == nullptr) throw MachineError("{} is missing from its library", function);
    return reinterpret_cast<Value (*)(Arguments...)>(found)(arguments...);
}

void examine_gpus(std::vector<Result>& results) {
    constexpr int kMajorAttribute = 75;
    constexpr int kMinorAttribute = 76;
    void* driver = open_library("libcuda.so.1");
    int version = 0;
    int count = 0;
    call(driver, "cuDriverGetVersion", &version);
    results.push_back({"driver", fmt::format("supports CUDA {}.{}", version / 1000, version % 1000 / 10)});
    call(driver, "cuDeviceGetCount", &count);
    for (int device = 0; device < count; ++device) {
        std::array<char, 256> name{};
        int major = 0;
        int minor = 0;
        call(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
        call(driver, "cuDeviceGetAttribute", &major, kMajorAttribute, device);
        call(driver, "cuDeviceGetAttribute", &minor, kMinorAttribute, device);
        results.push_back({"GPU", fmt::format("{}, sm_{}{}", name.data(), major, minor),
                           (major * 10) + minor < 75 ? "use a GPU with sm_75 or newer" : ""});
    }
}

Result examine_permissions() {
    constexpr const char* kControl = "/dev/nvidiactl";
    if (access(kControl, F_OK) == 0 && access(kControl, R_OK | W_OK) != 0)
        return {"permissions", fmt::format("this user cannot open {}", kControl),
                "join the group that owns it, often 'video'"};
    try {
        const TemporaryFolder folder;
        if (fs::space(folder.path()).available < 64U << 20U)
            throw MachineError("the temporary folder is nearly full");
    } catch (const std::exception& error) {
        return {"permissions", error.what(),
                "set TMPDIR to a folder with 17 MB free for each recorded process"};
    }
    return {"permissions", "nothing is in the way"};
}

Result examine_library(const char* subject, const std::string& name, const char* package,
                       std::string (*version)(void*)) {
    void* library = open_library(name);
    if (library != nullptr) return {subject, version(library)};
    return {subject, name + " was not found",
            fmt::format("install {}, or add its folder to LD_LIBRARY_PATH", package)};
}

void examine_libraries(std::vector<Result>& results) {
    results.push_back(examine_library("CUPTI", "libcupti.so.13",
                                      "the CUDA 13 Toolkit (only --light records without it)",
                                      [](void* library) {
                                          uint32_t version = 0;
                                          call(library, "cuptiGetVersion", &version);
                                          return fmt::format("interface version {}", version);
                                      }));
    results.push_back(examine_library("cuDNN", "libcudnn.so.9", "cuDNN 9 for CUDA 13", [](void* library) {
        const auto version = call<size_t>(library, "cudnnGetVersion");
        return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
    }));
    const auto found = [](void* /*library*/) { return std::string("found"); };
    results.push_back(examine_library("cuBLASLt", "libcublasLt.so.13", "the CUDA 13 Toolkit", found));
    results.push_back(examine_library("NVRTC", "libnvrtc.so.13", "the CUDA 13 Toolkit", found));
}

Result examine_part(const char* subject, const char* file, const char* need) {
    if (fs::exists(install_prefix() / file)) return {subject, "built"};
    return {subject, "left out of this build", fmt::format("build graphlens again with {} installed", need)};
}

Result try_recording() {
    constexpr const char* kRemedy = "stop other profilers, such as Nsight or DCGM, or record with --light";
    try {
        const TemporaryFolder folder;
        const int status = profiler::record(
            {{install_prefix() / "bin/graphlens", "doctor", "--probe"}, folder / "probe.glens"});
        if (status != 0)
            return {"recording", fmt::format("a trial program failed with status {}", status),
                    "see nvidia-smi: the GPU may be full, or another process's alone"};
        const core::Trace trace = core::load_trace(folder / "probe.glens");
        if (!trace.gaps.empty()) return {"recording", trace.gaps[0].message, kRemedy};
        if (trace.work.empty() || !trace.work.begin()->gpu)
            return {"recording", "CUPTI timed nothing", kRemedy};
    } catch (const MachineError& error) {
        return {"recording", error.what(), kRemedy};
    }
    return {"recording", "a trial program was recorded and timed"};
}

void print(const Result& result, std::ostream& out) {
    out << fmt::format("{:8} {:12} {}\n", result.remedy.empty() ? "ok" : "problem", result.subject,
                       printable(result.state));
    if (!result.remedy.empty()) out << fmt::format("{:21} fix: {}\n", "", result.remedy);
}

}  // namespace

bool examine_machine(std::ostream& out) {
    std::vector<Result> results;
    const std::optional<std::string> no_gpu = why_no_gpu();
    if (no_gpu) {
        results.push_back(
            {"driver", *no_gpu,
             "install NVIDIA driver 580 or newer; give a container the GPU; check CUDA_VISIBLE_DEVICES"});
    } else {
        examine_gpus(results);
    }
    results.push_back(examine_permissions());
    examine_libraries(results);
    results.push_back(examine_part("runtime", "bin/graphlens-run", "the CUDA 13 Toolkit and cuDNN 9"));
    results.push_back(
        examine_part("recorder", "lib/graphlens/libgraphlens_recorder.so", "the CUDA 13 Toolkit"));
    if (!no_gpu && results.back().remedy.empty()) results.push_back(try_recording());
    for (const Result& result : results) print(result, out);
    print(examine_part("viewer", "bin/graphlens-view", "Qt 6"), out);
    const bool ready =
        std::ranges::all_of(results, [](const Result& result) { return result.remedy.empty(); });
    out << (ready ? "\nThis machine can record programs and run models.\n"
                  : "\nReading traces and planning models need none of these.\n");
    return ready;
}

int probe_gpu() {
    void* driver = open_library("libcuda.so.1");
    if (driver == nullptr) throw MachineError("libcuda.so.1 was not found");
    void* context = nullptr;
    uint64_t memory = 0;
    int status = call(driver, "cuInit", 0);
    if (status == 0) status = call(driver, "cuDevicePrimaryCtxRetain", &context, 0);
    if (status == 0) status = call(driver, "cuCtxSetCurrent", context);
    if (status == 0) status = call(driver, "cuMemAlloc_v2", &memory, size_t{256});
    if (status == 0) status = call(driver, "cuMemsetD32_v2", memory, 0, size_t{64});
    return status == 0 ? call(driver, "cuCtxSynchronize") : status;
}

}  // namespace graphlens::cli
