#include "runtime/planning/weights.hpp"

#include "runtime/planning/tiling.hpp"

namespace graphlens::runtime {
namespace {

constexpr size_t kLeastSharedBytes = 1U << 20U;
constexpr size_t kCachedBytes = 24U << 20U;
/// Fewer arrive while their own kernel starts.
constexpr size_t kLeastPrefetchedBytes = 512U << 10U;

/// The large constant that the product's weights start with, in a narrower type. Empty if there is none.
Value table_behind(const MatrixProduct& product) {
    const Value& b = product.b;
    const Values sources = b->recipe ? b->recipe->sources() : Values();
    if (sources.size() != 1 || b->bytes() < kLeastSharedBytes || !product.b_transposed) return {};
    const Value& table = sources[0];
    if (table->type != b->type || table->size() > b->size() || table->bytes() <= b->bytes()) return {};
    const Expr offset = make_variable(table->size());
    const Expr element = b->recipe->at(index_at(b, offset));
    return element->source == table && offset_in(*table, element->operands).same_as(offset) ? table : Value();
}

TiledProduct* tiled_product_of(Step& step) {
    auto* kernel = std::get_if<TiledKernel>(&step.action);
    return kernel != nullptr ? std::get_if<TiledProduct>(&kernel->form) : nullptr;
}

}  // namespace

void share_tables_with_products(Uses& uses) {
    for (size_t position = 0; position < uses.size(); ++position) {
        if (uses.is_removed(position)) continue;
        const TiledProduct* tiled = tiled_product_of(uses.step(position));
        const auto* call = uses.action_at<LibraryCall>(position);
        const auto* product = std::get_if<MatrixProduct>(tiled != nullptr  ? &tiled->problem
                                                         : call != nullptr ? &call->problem
                                                                           : nullptr);
        const Value table = product != nullptr ? table_behind(*product) : Value();
        if (!table) continue;
        const Kernel from_copy = kernel_for(table, [&](const Index& i) {
            const Expr offset = offset_in(*table, i);
            return tiled != nullptr
                       ? load_packed_weight(tiled->packed_weights, offset / product->k, offset % product->k)
                       : load(product->b, index_at(product->b, offset));
        });
        for (const size_t reader : uses.readers(table))
            if (const auto* kernel = uses.action_at<Kernel>(reader))
                uses.replace(reader, kernel->inlining(from_copy));
    }
}

void prefetch_next_weights(Block& block) {
    std::vector<TiledProduct*> products;
    size_t bytes = 0;
    for (Step& step : block)
        if (TiledProduct* product = tiled_product_of(step))
            bytes += products.emplace_back(product)->packed_weights->bytes();
    for (size_t i = 1; bytes > kCachedBytes && i < products.size(); ++i)
        if (products[i]->packed_weights->bytes() >= kLeastPrefetchedBytes)
            products[i - 1]->next_weights = products[i]->packed_weights;
}

}  // namespace graphlens::runtime
