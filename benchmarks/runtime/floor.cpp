#include "benchmarks/runtime/floor.hpp"

#include <algorithm>

namespace graphlens::runtime {
namespace {

std::vector<Contraction> contractions_of(const Step& step) {
    if (const auto* call = std::get_if<LibraryCall>(&step.action)) return {call->problem};
    const auto* kernel = std::get_if<TiledKernel>(&step.action);
    if (kernel == nullptr) return {};
    if (const auto* attention = std::get_if<FusedAttention>(&kernel->form))
        return {attention->scoring, attention->mixing};
    return {std::get<TiledProduct>(kernel->form).problem};
}

}  // namespace

Floor floor_of(const Stage& stage) {
    Floor floor;
    for (const Values& values : {stage.inputs, stage.exports})
        for (const Value& value : values) floor.bytes += static_cast<double>(value->bytes());
    std::map<Value, size_t> depths;
    for_each_step(stage.steps, [&](const Step& step) {
        if (std::holds_alternative<Conditional>(step.action)) return;
        for (const Contraction& problem : contractions_of(step)) {
            const MatrixProduct product = as_matrix_product(problem);
            floor.operations += 2.0 * static_cast<double>(product.batch * product.m * product.n * product.k);
            if (product.b->is_constant()) floor.bytes += static_cast<double>(product.b->bytes());
        }
        size_t depth = 0;
        for (const Value& value : step.reads()) depth = std::max(depth, depths[owner_of(value)]);
        for (const Value& value : step.writes()) depths[value] = depth + 1;
        floor.critical_path = std::max(floor.critical_path, depth + 1);
        ++floor.steps;
    });
    return floor;
}

}  // namespace graphlens::runtime
