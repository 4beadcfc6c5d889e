#pragma once

#include <filesystem>
#include <span>

#include "core/model/trace.hpp"
#include "core/support/progress.hpp"

namespace graphlens::cli {

/// Opens a trace, a DOT dump of the driver's, or an ONNX model as its plan.
core::Trace open_source(const std::filesystem::path& path, const Progress& progress = {});

/// Opens one source of any kind, or several traces as one.
core::Trace open_sources(std::span<const std::filesystem::path> paths, const Progress& progress = {});

}  // namespace graphlens::cli
