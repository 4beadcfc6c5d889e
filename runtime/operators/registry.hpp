#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/operators/operator.hpp"

namespace graphlens::runtime {

inline constexpr int64_t kNewestOpset = 29;

struct OperatorDefinition {
    std::function<void(Operator&)> lower;
    /// Inputs whose values decide a shape. Those computed at run time are read back together.
    std::vector<size_t> host_inputs;
};

/// By Node::type.
using Registry = std::map<std::string, OperatorDefinition>;
const Registry& builtin_operators();

void add_attention_operators(Registry& registry);
void add_control_flow_operators(Registry& registry);
void add_convolution_operators(Registry& registry);
void add_elementwise_operators(Registry& registry);
void add_generator_operators(Registry& registry);
void add_host_operators(Registry& registry);
void add_indexing_operators(Registry& registry);
void add_loss_operators(Registry& registry);
void add_matrix_operators(Registry& registry);
void add_movement_operators(Registry& registry);
void add_normalization_operators(Registry& registry);
void add_ordering_operators(Registry& registry);
void add_pooling_operators(Registry& registry);
void add_quantization_operators(Registry& registry);
void add_recurrent_operators(Registry& registry);
void add_reduction_operators(Registry& registry);
void add_resampling_operators(Registry& registry);

}  // namespace graphlens::runtime
