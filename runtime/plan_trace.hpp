#pragma once

#include <filesystem>

#include "core/model/trace.hpp"

namespace graphlens::runtime {

/// The plan of an ONNX model under default options, with 1 for each open dimension. Throws InputError.
core::Trace plan_as_trace(const std::filesystem::path& model);

}  // namespace graphlens::runtime
