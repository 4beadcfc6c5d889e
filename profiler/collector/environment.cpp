#include "profiler/collector/environment.hpp"

#include <cstdlib>

#include "core/support/error.hpp"

namespace graphlens::profiler {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string in_front_of(const char* name, const std::string& entry) {
    return variable(name).empty() ? entry : entry + ':' + variable(name);
}

fs::path existing(const fs::path& library) {
    if (!fs::exists(library))
        throw MachineError("cannot record: {} is missing, as in a build without the CUDA Toolkit",
                           library.string());
    return library;
}

}  // namespace

Settings settings_in_force(const Settings& wanted) {
    const Settings outer = Settings::from_environment();
    return outer.folders.empty() ? wanted : outer;
}

std::map<std::string, std::string> recording_variables(Settings settings, const fs::path& spool_folder,
                                                       const fs::path& libraries) {
    const bool nested = !settings.folders.empty();
    settings.folders.push_back(spool_folder);
    std::map<std::string, std::string> variables = {{Settings::kVariable, settings.encode()}};
    if (nested) return variables;
    const fs::path recorder = existing(libraries / "libgraphlens_recorder.so");
    if (settings.mode != Mode::light) {
        if (const std::string other = variable("CUDA_INJECTION64_PATH"); !other.empty())
            throw MachineError(
                "another tool, {}, is set to take CUPTI, which serves only one: record with --light", other);
        variables["CUDA_INJECTION64_PATH"] = variables["NVTX_INJECTION64_PATH"] = recorder;
        return variables;
    }
    if (variable("NVTX_INJECTION64_PATH").empty()) variables["NVTX_INJECTION64_PATH"] = recorder;
    fs::path wrappers = existing(libraries / "libgraphlens_light.so");
    // The loader splits its list at these.
    if (wrappers.string().find_first_of(" :") != std::string::npos) {
        const fs::path link = spool_folder / wrappers.filename();
        fs::create_symlink(wrappers, link);
        wrappers = link;
    }
    variables["LD_PRELOAD"] = in_front_of("LD_PRELOAD", wrappers);
    // AddressSanitizer would refuse to start behind a preloaded library.
    variables["ASAN_OPTIONS"] = in_front_of("ASAN_OPTIONS", "verify_asan_link_order=0");
    return variables;
}

}  // namespace graphlens::profiler
