#pragma once

#include <filesystem>
#include <span>

#include "core/model/trace.hpp"
#include "core/support/progress.hpp"

namespace graphlens::core {

/// The gap of a file that saw neither a stream nor a buffer.
inline constexpr const char* kNoCudaWork =
    "the command did no work with CUDA, or another profiler hid it: beside one, record with --light";

/// Replays a trace file's records into the model. What is cut or damaged becomes a gap.
/// Throws InputError if the file is not a trace of a known version.
Trace load_trace(const std::filesystem::path& path, const Progress& progress = {});

/// Opens the traces of one job's processes as one, on the clock of the earliest. Its exit status is the first
/// that is a failure. Parts of one recording are joined.
Trace load_traces(std::span<const std::filesystem::path> paths, const Progress& progress = {});

bool is_trace(const std::filesystem::path& path);

}  // namespace graphlens::core
