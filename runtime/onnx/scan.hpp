#pragma once

#include <functional>

#include "runtime/onnx/graph.hpp"

namespace graphlens::runtime {

/// The operator that gives the common length of a Scan's sequences, along its attribute "axes".
inline constexpr const char* kScanLength = "graphlens.ScanLength";

struct NameSource {
    std::function<std::string(const std::string& hint)> fresh;
    std::function<std::string(Tensor value)> constant;
};

/// The same work as a Loop, with the nodes before and after it. Throws InputError.
std::vector<Node> scan_as_loop(const Node& scan, const NameSource& names);

}  // namespace graphlens::runtime
