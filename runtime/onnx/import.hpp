#pragma once

#include <filesystem>

#include "runtime/onnx/graph.hpp"

namespace graphlens::runtime {

/// Reads an ONNX file and its external data, and inlines its local functions. Throws InputError.
ModelDefinition import_model(const std::filesystem::path& path);

/// Reads a .npy file or an ONNX TensorProto. Throws InputError.
Tensor read_tensor(const std::filesystem::path& path);

}  // namespace graphlens::runtime
