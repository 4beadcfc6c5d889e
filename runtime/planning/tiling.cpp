#include "runtime/planning/tiling.hpp"

#include <algorithm>
#include <cstdlib>

namespace graphlens::runtime {
namespace {

constexpr int64_t kMultiprocessors = 132;

double microseconds(const MatrixProduct& product, const Tiling& tiling, bool has_windows) {
    const auto waves = static_cast<double>(divide_up(tiling.blocks(product.m, product.n), kMultiprocessors));
    const auto depth = static_cast<double>(
        std::min(tiling.chunks(product.k) * Tiling::kDepth * tiling.depth_warps, product.k));
    const auto rows = static_cast<double>(tiling.rows());
    const auto columns = static_cast<double>(tiling.columns());
    const double each = 2 * rows * depth / (has_windows ? 56 : 40) + 2 * columns * depth / 100 +
                        rows * columns * depth / 2048 +
                        rows * columns * (tiling.depth_warps / 16.0 + 0.15 / tiling.splits) + 100;
    const double rounds = divide_up(tiling.chunks(product.k) * tiling.row_tiles, 8);
    return (waves * each + rounds * 400 + (tiling.splits > 1 ? 700 : 0) + 1500) / 1750;
}

}  // namespace

std::vector<Tiling> possible_tilings(const MatrixProduct& product) {
    constexpr std::array<std::array<int64_t, 2>, 7> kWarps{
        {{1, 4}, {1, 8}, {2, 2}, {2, 4}, {4, 1}, {4, 2}, {8, 1}}};
    std::vector<Tiling> tilings;
    for (const int64_t row_tiles : {1, 2})
        for (const int64_t column_tiles : {1, 2, 3, 4, 6, 8})
            for (const auto [row_warps, depth_warps] : kWarps)
                for (const int64_t splits : {1, 2, 4, 8})
                    tilings.push_back({row_tiles, column_tiles, row_warps, depth_warps, splits});
    std::erase_if(tilings, [&](const Tiling& tiling) {
        // Past these, registers spill or the unrolled code grows slow to compile.
        const int64_t tiles = tiling.row_tiles * tiling.column_tiles;
        return tiling.shared_bytes(product.k) > kMostSharedBytes || tiles > 12 ||
               tiling.chunks(product.k) > 24 ||
               tiling.rows() * tiling.columns() > 24 * tiling.threads() * tiling.splits;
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
