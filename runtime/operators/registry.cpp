#include "runtime/operators/registry.hpp"

namespace graphlens::runtime {

const Registry& builtin_operators() {
    static const Registry operators = [] {
        Registry registry;
        for (const auto add :
             {add_attention_operators, add_control_flow_operators, add_convolution_operators,
              add_elementwise_operators, add_generator_operators, add_host_operators, add_indexing_operators,
              add_loss_operators, add_matrix_operators, add_movement_operators, add_normalization_operators,
              add_ordering_operators, add_pooling_operators, add_quantization_operators,
              add_recurrent_operators, add_reduction_operators, add_resampling_operators})
            add(registry);
        return registry;
    }();
    return operators;
}

}  // namespace graphlens::runtime
