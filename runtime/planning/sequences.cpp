#include "runtime/planning/sequences.hpp"

namespace graphlens::runtime {
namespace {

/// What one block does in about the microsecond that another launch would cost.
constexpr double kMostWork = 48'000;
constexpr int64_t kMostElements = 2048;
/// Keeps compilation quick, and the parameters within CUDA's limit.
constexpr size_t kMostNodes = 400;

const Kernel* only_small_assignment(const Block& body) {
    const auto* kernel = body.size() == 1 ? std::get_if<Kernel>(&body[0].action) : nullptr;
    return kernel != nullptr && !kernel->scatter && kernel->output->size() == 1 &&
                   cost_of(*kernel).longest_reduction == 0
               ? kernel
               : nullptr;
}

/// Computing two scalars costs less than a conditional node that picks one. `a and b` is exported as such an
/// If.
void select_instead_of_branching(Step& step) {
    const auto* conditional = std::get_if<Conditional>(&step.action);
    if (conditional == nullptr || conditional->repeats) return;
    const Kernel* then = only_small_assignment(conditional->bodies[0]);
    const Kernel* otherwise = only_small_assignment(conditional->bodies[1]);
    if (then == nullptr || otherwise == nullptr || then->output != otherwise->output) return;
    Kernel both = *then;
    both.element = select(load_scalar(conditional->condition), then->element, otherwise->element);
    for (const Block& body : conditional->bodies) step.absorb_origins(body[0]);
    step.action = std::move(both);
}

}  // namespace

void sequence_small_kernels(Block& block) {
    Block result;
    size_t nodes = 0;  // Of the last step, if more may join it.
    for (Step& step : block) {
        select_instead_of_branching(step);
        const auto* kernel = std::get_if<Kernel>(&step.action);
        const KernelCost cost = kernel != nullptr ? cost_of(*kernel) : KernelCost{};
        const size_t own =
            kernel != nullptr && cost.work <= kMostWork && kernel->size() <= kMostElements ? cost.nodes : 0;
        if (own > 0 && nodes > 0 && nodes + own <= kMostNodes) {
            auto& earlier = result.back().action;
            KernelSequence sequence = std::holds_alternative<Kernel>(earlier)
                                          ? KernelSequence{{std::get<Kernel>(earlier)}}
                                          : std::move(std::get<KernelSequence>(earlier));
            sequence.kernels.push_back(*kernel);
            step.action = std::move(sequence);
            step.absorb_origins(result.back());
            result.pop_back();
            nodes += own;
        } else {
            nodes = own;
        }
        result.push_back(std::move(step));
    }
    block = std::move(result);
}

}  // namespace graphlens::runtime
