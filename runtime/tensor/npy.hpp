#pragma once

#include <string>
#include <string_view>

#include "runtime/tensor/tensor.hpp"

namespace graphlens::runtime {

bool looks_like_npy(std::string_view bytes);

/// Reads NumPy's format: little-endian, C order. Throws InputError for anything else.
Tensor parse_npy(std::string_view bytes);

/// bf16, which NumPy lacks, is written as f32.
std::string format_npy(const Tensor& tensor);

}  // namespace graphlens::runtime
