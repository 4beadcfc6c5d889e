#include "runtime/ir/step.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace graphlens::runtime {
namespace {

void append(std::vector<Value>& values, const std::vector<Value>& more) {
    values.insert(values.end(), more.begin(), more.end());
}

std::vector<Value> operands_of(const LibraryCall& call) {
    // Not the definition's sources: there a constant of one element has become a literal.
    std::vector<Value> values;
    if (const auto* product = std::get_if<MatrixProduct>(&call.problem)) {
        values = {product->a, product->b};
    } else {
        const auto& convolution = std::get<Convolution>(call.problem);
        values = {convolution.x, convolution.w, convolution.y};
    }
    if (call.epilogue) append(values, call.epilogue->definition.sources());
    if (call.epilogue && call.epilogue->bias) values.push_back(call.epilogue->bias);
    std::erase(values, call.definition.output);
    return values;
}

std::vector<Value> operands_of(const KernelSequence& sequence) {
    std::vector<Value> values;
    for (const Kernel& kernel : sequence.kernels) append(values, kernel.sources());
    return values;
}

std::vector<Value> outputs_of(const KernelSequence& sequence) {
    std::vector<Value> values(sequence.kernels.size());
    std::ranges::transform(sequence.kernels, values.begin(), &Kernel::output);
    return values;
}

std::vector<Value> operands_of(const TiledKernel& kernel) {
    std::vector<Value> values;
    for (const Kernel& part : kernel.definition) append(values, part.sources());
    for (const Kernel& part : kernel.definition) std::erase(values, part.output);
    return values;
}

std::vector<Value> outputs_of(const TiledKernel& kernel) {
    const auto* product = std::get_if<TiledProduct>(&kernel.form);
    if (product != nullptr && product->stores_moments) return {product->moments, kernel.finish().output};
    return {kernel.finish().output};
}

}  // namespace

int64_t Tiling::chunks(const MatrixProduct& product) const {
    return divide_up(product.k, 4 * product.elements_per_unit() * depth_groups * splits);
}

int64_t Tiling::blocks(const MatrixProduct& product) const {
    return divide_up(product.m, rows()) * divide_up(product.n, columns()) * splits;
}

// Both follow the layouts of the kernels in runtime/codegen.
int64_t Tiling::shared_bytes(const MatrixProduct& product) const {
    const int64_t weights = 64 * columns() * depth_groups * chunks(product);
    const int64_t inbox = 4 * depth_groups * columns() * (rows() + splits);
    return splits > 1 ? weights + inbox : std::max(weights, inbox);
}

int64_t FusedAttention::shared_bytes() const {
    const int64_t length = divide_up(scoring.n, 16) * 16;
    if (in_registers) return 2 * length * ((mixing.n | 8) + divide_up(scoring.k, 32) * 32);
    return 2 * length * (mixing.n | 8) + 16 * 6 * (length + 8) +
           16 * 2 * (divide_up(scoring.k, 32) * 32 | 32);
}

int64_t FusedAttention::tiles_per_block() const {
    constexpr int64_t kEnoughBlocks = 264;
    const int64_t tiles = divide_up(scoring.m, kRows);
    const int64_t least = in_registers ? 4 : 1;
    return least * divide_up(tiles, least * divide_up(kEnoughBlocks, scoring.batch));
}

MatrixProduct as_matrix_product(const Contraction& problem) {
    const auto* convolution = std::get_if<Convolution>(&problem);
    if (convolution == nullptr) return std::get<MatrixProduct>(problem);
    const int64_t filters = convolution->w->shape[0];
    return {convolution->x,
            convolution->w,
            1,
            convolution->y->size() / filters,
            filters,
            convolution->w->size() / filters,
            false,
            true};
}

std::string Step::label() const {
    if (const auto* transfer = std::get_if<Transfer>(&action))
        return transfer->inward ? "inputs (Copy)" : "outputs (Copy)";
    std::string text;
    for (const Node* node : origins) text += (text.empty() ? "" : " + ") + node->label();
    return text.empty() ? "layout (Copy)" : text;
}

std::vector<Value> Step::reads() const {
    if (const auto* kernel = std::get_if<Kernel>(&action)) return kernel->sources();
    if (const auto* call = std::get_if<LibraryCall>(&action)) return operands_of(*call);
    if (const auto* kernel = std::get_if<TiledKernel>(&action)) return operands_of(*kernel);
    if (const auto* sequence = std::get_if<KernelSequence>(&action)) return operands_of(*sequence);
    if (const auto* call = std::get_if<CustomCall>(&action)) return call->inputs;
    if (const auto* transfer = std::get_if<Transfer>(&action))
        return transfer->inward ? std::vector<Value>{} : transfer->values;
    const auto& conditional = std::get<Conditional>(action);
    std::vector<Value> values{conditional.condition};
    for (const Block& body : conditional.bodies)
        for (const Step& step : body) append(values, step.reads());
    return values;
}

std::vector<Value> Step::writes() const {
    if (const auto* kernel = std::get_if<Kernel>(&action)) return {kernel->output};
    if (const auto* call = std::get_if<LibraryCall>(&action)) return {call->output()};
    if (const auto* kernel = std::get_if<TiledKernel>(&action)) return outputs_of(*kernel);
    if (const auto* sequence = std::get_if<KernelSequence>(&action)) return outputs_of(*sequence);
    if (const auto* call = std::get_if<CustomCall>(&action)) return call->outputs;
    if (const auto* transfer = std::get_if<Transfer>(&action))
        return transfer->inward ? transfer->values : std::vector<Value>{};
    std::vector<Value> values;
    for (const Block& body : std::get<Conditional>(action).bodies)
        for (const Step& step : body) append(values, step.writes());
    return values;
}

std::string Step::why_not_capturable() const {
    const auto* call = std::get_if<CustomCall>(&action);
    if (call == nullptr || call->implementation->why_not_capturable.empty()) return {};
    return label() + " cannot be captured: " + printable(call->implementation->why_not_capturable);
}

void Step::absorb_origins(const Step& earlier) {
    std::vector<const Node*> merged = earlier.origins;
    for (const Node* node : origins)
        if (std::ranges::count(merged, node) == 0) merged.push_back(node);
    origins = std::move(merged);
}

void for_each_step(std::span<const Step> block, const std::function<void(const Step&)>& action) {
    for (const Step& step : block) {
        action(step);
        if (const auto* conditional = std::get_if<Conditional>(&step.action))
            for (const Block& body : conditional->bodies) for_each_step(body, action);
    }
}

}  // namespace graphlens::runtime
