#pragma once

#include "runtime/onnx/graph.hpp"

namespace graphlens::runtime {

struct RandomModel {
    ModelDefinition definition;
    std::vector<Tensor> inputs;
};

/// A few dozen operators that branch and join, on tensors of up to about `most_elements`. With `custom_type`,
/// some are of that type, and must keep their input's shape.
RandomModel random_model(uint64_t seed, int64_t most_elements, const std::string& custom_type = {});

}  // namespace graphlens::runtime
