#include "runtime/planning/tiling.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/ir/builder.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kMultiprocessors = 132;

/// A linear model, fitted to the times that tilings took inside the graphs of whole networks.
double microseconds(const MatrixProduct& product, const Tiling& tiling, bool has_windows) {
    const int64_t chunks = tiling.chunks(product.k);
    const int64_t blocks = tiling.blocks(product.m, product.n);
    // Large clusters leave some multiprocessors out.
    const int64_t busiest = divide_up(blocks, tiling.splits < 4 ? kMultiprocessors : 120);
    const int64_t registers =
        tiling.threads() * (8 * std::min<int64_t>(chunks, 8) + 4 * tiling.column_tiles + 24);
    const int64_t resident =
        std::max<int64_t>(std::min({65536 / registers, 200'000 / (tiling.shared_bytes(product.k) + 1024),
                                    2048 / tiling.threads()}),
                          1);
    const double waves = divide_up(busiest, resident);
    const double average = 1.0 * blocks / kMultiprocessors;

    const double rows = std::min(tiling.rows(), product.m);
    const double depth = std::min(chunks * Tiling::kDepth * tiling.depth_groups, product.k);
    const double loaded = rows * depth / 5e4;
    const double multiplied = tiling.rows() * tiling.columns() * depth / 1e6;
    const double partial_sums = rows * tiling.columns() * tiling.depth_groups / 1e4;
    const double sent = tiling.splits > 1 ? partial_sums : 0;
    return 0.2 + 0.071 * chunks + 0.28 * multiplied + 0.87 * sent +
           waves * (0.7 + (has_windows ? 0.09 * chunks : 0)) +
           busiest * (0.17 * loaded + 0.36 * sent + 0.56 * registers / 65536) +
           average * (1.04 * loaded + 0.82 * partial_sums + 0.026 * tiling.column_tiles);
}

}  // namespace

Value pack_weights(const Contraction& problem) {
    const MatrixProduct product = as_matrix_product(problem);
    const Shape shape{divide_up(product.n, Tiling::kColumns),
                      divide_up(product.k, Tiling::kDepth),
                      4,
                      Tiling::kColumns,
                      4,
                      2};
    Builder build(Precision::model);
    // A lane holds 8 neighbouring elements of a row, where the instruction takes pairs that lie 8 apart.
    const Value packed = build.compute({product.b->type, shape}, [&](const Index& i) {
        const Expr column = i[0] * Tiling::kColumns + i[3];
        const Expr k = i[1] * Tiling::kDepth + i[4] * 8 + i[2] * 2 + i[5];
        return select(column < product.n && k < product.k,
                      load(product.b, index_at(product.b, column * product.k + k)), 0);
    });
    return build.in_format(packed, {product.b->format.storage});
}

std::vector<Tiling> possible_tilings(const MatrixProduct& product) {
    constexpr std::array<std::array<int64_t, 2>, 5> kGroups{{{1, 1}, {1, 2}, {1, 4}, {2, 1}, {2, 2}}};
    std::vector<Tiling> tilings;
    for (const auto [row_groups, depth_groups] : kGroups)
        for (const int64_t column_tiles : {1, 2, 3, 4, 6, 8, 9, 12, 16})
            for (const int64_t splits : {1, 2, 4, 8})
                tilings.push_back({row_groups, column_tiles, depth_groups, splits});
    std::erase_if(tilings, [&](const Tiling& tiling) {
        // Past these, registers spill or the unrolled code grows slow to compile.
        return tiling.shared_bytes(product.k) > kMostSharedBytes || tiling.chunks(product.k) > 24 ||
               (tiling.threads() > 256 && tiling.column_tiles > 8);
    });
    return tilings;
}

std::optional<Tiling> choose_tiling(const Contraction& problem, bool saves_a_kernel) {
    const MatrixProduct product = as_matrix_product(problem);
    const bool has_windows =
        product.k > (std::holds_alternative<Convolution>(problem) ? product.a->shape[1] : product.k);
    const auto time = [&](const Tiling& tiling) { return microseconds(product, tiling, has_windows); };
    const std::vector<Tiling> tilings = possible_tilings(product);
    const auto best = std::ranges::min_element(tilings, {}, time);
    const auto sums = static_cast<double>(product.m * product.n);
    const double library =
        4 + sums * product.k / 4e8 + product.n * product.k / 1.5e6 + (saves_a_kernel ? 1.5 + sums / 4e5 : 0);
    if (best == tilings.end() || time(*best) > library * (getenv("GL_OWN") ? atof(getenv("GL_OWN")) : 1))
        return std::nullopt;
    return *best;
}

}  // namespace graphlens::runtime
