#include "runtime/planning/sequences.hpp"

namespace graphlens::runtime {
namespace {

/// What one block does in about the microsecond that another launch would cost.
constexpr double kMostWork = 24'000;
/// Keeps compilation quick, and the parameters within CUDA's limit.
constexpr size_t kMostNodes = 400;

}  // namespace

void sequence_small_kernels(Block& block) {
    Block result;
    size_t nodes = 0;  // Of the last step, if more may join it.
    for (Step& step : block) {
        const auto* kernel = std::get_if<Kernel>(&step.action);
        const KernelCost cost = kernel != nullptr ? cost_of(*kernel) : KernelCost{};
        const size_t own = cost.work <= kMostWork ? cost.nodes : 0;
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
