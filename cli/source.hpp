#pragma once

#include <filesystem>

#include "core/model/trace.hpp"

namespace graphlens::cli {

/// Opens a trace, a DOT dump of the driver's, or an ONNX model as its plan.
core::Trace open_source(const std::filesystem::path& path);

}  // namespace graphlens::cli
