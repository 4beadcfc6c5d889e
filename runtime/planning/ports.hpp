#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/onnx/graph.hpp"

namespace graphlens::runtime {

/// Throws InputError unless each type is one that its port accepts.
void check_inputs(const std::vector<Port>& ports, const std::vector<TensorType>& types);

/// Throws InputError, listing the inputs, if there is none of that name.
size_t port_named(const std::vector<Port>& ports, const std::string& name);

/// A type for each port, with the shapes given by name. Any other open dimension takes the extent that its
/// symbol has there, or else 1, which `notes` then mentions.
std::vector<TensorType> choose_input_types(const std::vector<Port>& ports,
                                           const std::map<std::string, Shape>& shapes,
                                           std::vector<std::string>& notes);

}  // namespace graphlens::runtime
