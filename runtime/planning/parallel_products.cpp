#include "runtime/planning/parallel_products.hpp"

#include "runtime/operators/tensor_algebra.hpp"
#include "runtime/planning/epilogues.hpp"

namespace graphlens::runtime {
namespace {

bool adds_at_most_a_constant_bias(const LibraryCall& call) {
    const auto& epilogue = call.epilogue;
    return !epilogue ||
           (epilogue->bias && epilogue->bias->is_constant() && !epilogue->residual && !epilogue->relu);
}

const MatrixProduct* mergeable_product(const Step& step) {
    const auto* call = std::get_if<LibraryCall>(&step.action);
    const auto* product = call != nullptr ? std::get_if<MatrixProduct>(&call->problem) : nullptr;
    const bool merges = product != nullptr && product->b->is_constant() && product->b->rank() == 2 &&
                        product->b_transposed && !product->a_transposed && !product->a->is_variable &&
                        adds_at_most_a_constant_bias(*call);
    return merges ? product : nullptr;
}

Block merged(const Block& block, const std::vector<size_t>& positions, bool tiles_small_products) {
    MatrixProduct product = *mergeable_product(block[positions[0]]);
    const DataType storage = product.a->format.storage;
    Builder build(storage == DataType::f16    ? Precision::fp16
                  : storage == DataType::bf16 ? Precision::bf16
                                              : Precision::model,
                  tiles_small_products);
    Values weights;
    Values biases;
    bool has_bias = false;
    for (const size_t position : positions) {
        const auto& epilogue = std::get<LibraryCall>(block[position].action).epilogue;
        weights.push_back(mergeable_product(block[position])->b);
        const TensorType type{product.a->type, {weights.back()->shape[0]}};
        biases.push_back(epilogue ? reshaped(build, epilogue->bias, type.shape) : build.fill(type, 0));
        has_bias = has_bias || epilogue;
    }
    Value all = matrix_product(build, product.a, concatenated(build, weights, 0), false, true);
    if (has_bias)
        all = map(build, {all, concatenated(build, biases, 0)}, all->type,
                  [](const Index& x) { return x[0] + x[1]; });
    all = build.in_format(all, {storage});
    Block steps = build.finish();
    fuse_epilogues(steps, {all});

    const size_t whole = steps.size();
    int64_t start = 0;
    for (const size_t position : positions) {
        const Value result = block[position].writes()[0];
        const int64_t columns = result->shape.back();
        steps.push_back({kernel_for(result, [&](const Index& i) {
            return load(all, index_at(all, flatten(i, result->shape) / columns * all->shape.back() +
                                               i.back() + start));
        })});
        start += columns;
        for (size_t i = 0; i < whole; ++i)
            steps[i].origins = joined(steps[i].origins, block[position].origins);
    }
    return steps;
}

}  // namespace

void merge_parallel_products(Block& block, bool tiles_small_products) {
    std::map<Value, std::vector<size_t>> by_operand;
    for (size_t position = 0; position < block.size(); ++position)
        if (const MatrixProduct* product = mergeable_product(block[position]))
            by_operand[product->a].push_back(position);
    Block result;
    for (size_t position = 0; position < block.size(); ++position) {
        const MatrixProduct* product = mergeable_product(block[position]);
        if (product == nullptr || by_operand[product->a].size() == 1) {
            result.push_back(std::move(block[position]));
        } else if (by_operand[product->a][0] == position) {
            std::ranges::move(merged(block, by_operand[product->a], tiles_small_products),
                              std::back_inserter(result));
        }
    }
    block = std::move(result);
}

}  // namespace graphlens::runtime
