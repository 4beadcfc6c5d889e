#include "cli/source.hpp"

#include "core/dot/dot_import.hpp"
#include "core/replay/load.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "runtime/plan_trace.hpp"

namespace graphlens::cli {

core::Trace open_source(const std::filesystem::path& path, const Progress& progress) {
    const std::filesystem::path extension = path.extension();
    if (core::is_trace(path) || extension == ".glens") return core::load_trace(path, progress);
    // A model starts with its IR version, the first field of a protobuf message.
    constexpr int kIrVersionTag = 0x08;
    if (extension == ".onnx" || open_file(path).peek() == kIrVersionTag) return runtime::plan_as_trace(path);
    return core::import_dot(path);
}

core::Trace open_sources(std::span<const std::filesystem::path> paths, const Progress& progress) {
    if (paths.size() == 1) return open_source(paths[0], progress);
    for (const std::filesystem::path& path : paths) {
        if (!core::is_trace(path))
            throw InputError("{} is not a trace, and only traces can be opened together", path.string());
    }
    return core::load_traces(paths, progress);
}

}  // namespace graphlens::cli
