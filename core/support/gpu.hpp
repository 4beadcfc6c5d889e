#pragma once

#include <optional>
#include <string>

namespace graphlens {

/// Why CUDA programs cannot run here, or nothing if they can. It loads and initializes the driver.
std::optional<std::string> why_no_gpu();

}  // namespace graphlens
