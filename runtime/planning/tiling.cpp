#include "runtime/planning/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/ir/builder.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kMultiprocessors = 132;
constexpr int64_t kMostBlocksInFlight = 400;

bool is_float32(const MatrixProduct& product) { return product.a->format.storage == DataType::f32; }

/// A linear model, fitted to the times that tilings took inside the graphs of whole networks.
double microseconds(const MatrixProduct& product, const Tiling& tiling, bool has_windows) {
    const int64_t chunks = tiling.chunks(product);
    const int64_t blocks = tiling.blocks(product);
    const int64_t busiest = divide_up(blocks, kMultiprocessors);
    const int64_t registers =
        tiling.threads() * (8 * std::min<int64_t>(chunks, 8) + 4 * tiling.column_tiles + 24);
    const int64_t resident =
        std::max<int64_t>(std::min({65536 / registers, 200'000 / (tiling.shared_bytes(product) + 1024),
                                    2048 / tiling.threads()}),
                          1);
    const double waves = divide_up(busiest, resident);
    const double average = 1.0 * blocks / kMultiprocessors;

    const double rows = std::min(tiling.rows(), product.m);
    const double depth =
        std::min(chunks * 32 * tiling.depth_groups, product.k * 8 / product.elements_per_unit());
    const double columns = tiling.columns();
    const double loaded = (1.33 * rows + 0.37 * columns / tiling.sharers) * depth / 5e4;
    const double partial_sums = rows * columns * tiling.depth_groups / 1e4;
    const double sent = tiling.splits > 1 ? partial_sums : 0;
    const double share_of_registers = registers / 65536.0;
    const double exact = is_float32(product) ? std::ceil(rows / 16) * 16 * columns * depth / 2.6e5 : 0;

    const double latency = 0.56 + 0.067 * chunks + 0.054 * tiling.column_tiles +
                           tiling.rows() * columns * depth / 2.3e6 + 0.92 * sent +
                           (has_windows ? 0.042 * waves * chunks : 0);
    const double on_the_busiest = 0.16 * partial_sums + 0.41 * share_of_registers + exact / 2;
    const double on_average = loaded + 0.84 * sent + rows * columns / tiling.splits / 9200 +
                              0.091 * tiling.splits * tiling.sharers * share_of_registers + exact / 2;
    const double time = latency + busiest * on_the_busiest + average * on_average;
    // Two large blocks leave the next kernel no room to start in, and in many waves small blocks overlap
    // better.
    if (blocks > kMostBlocksInFlight) return tiling.row_groups > 1 ? 1.15 * time : time;
    return busiest > 1 && tiling.threads() > 128 ? time + 0.53 : time;
}

/// What a 16-bit matrix product whose weights are all on chip at once costs besides, as fitted to whole
/// transformers. Its neighbours load their weights meanwhile only if its blocks leave them room.
double crowding_microseconds(const MatrixProduct& product, const Tiling& tiling) {
    const double weights = std::min(product.n * product.k / 2.36e6, 1.0);
    const double large_blocks = tiling.threads() > 256 ? 1.0 * tiling.blocks(product) / kMultiprocessors : 0;
    return weights * (0.137 * std::max<int64_t>(8 - tiling.column_tiles, 0) + 0.51 * large_blocks +
                      (std::has_single_bit<uint64_t>(tiling.column_tiles) ? 0 : 0.65));
}

/// Roughly, and erring high for small products, where the libraries' heuristics often choose badly.
double library_microseconds(const Contraction& problem, bool needs_second_kernel) {
    const MatrixProduct product = as_matrix_product(problem);
    const bool is_convolution = std::holds_alternative<Convolution>(problem);
    // Multiplications in a microsecond. cuDNN's quick float32 engines are for large convolutions.
    double rate = is_float32(product) ? 1.5e7 : 4e8;
    if (is_convolution && is_float32(product) && 1.0 * product.m * product.n * product.k <= 2.5e8) rate = 2e6;
    if (is_convolution && product.a->shape[1] <= 16 && product.k > 16) rate = std::min(rate, 5e7);
    const auto sums = static_cast<double>(product.m * product.n);
    return 7 + sums * product.k / rate + product.n * product.k / 1.5e6 +
           (needs_second_kernel ? 1.5 + sums / 7e5 : 0);
}

/// Every tiling that the kernel can run with.
std::vector<Tiling> possible_tilings(const MatrixProduct& product) {
    constexpr std::array<std::array<int64_t, 2>, 5> kGroups{{{1, 1}, {1, 2}, {1, 4}, {2, 1}, {2, 2}}};
    constexpr std::array<std::array<int64_t, 2>, 8> kClusters{
        {{1, 1}, {2, 1}, {4, 1}, {8, 1}, {1, 2}, {2, 2}, {4, 2}, {1, 4}}};
    std::vector<Tiling> tilings;
    for (const auto [row_groups, depth_groups] : kGroups)
        for (const int64_t column_tiles : {1, 2, 3, 4, 6, 8, 9, 12, 16})
            for (const auto [splits, sharers] : kClusters)
                tilings.push_back({row_groups, column_tiles, depth_groups, splits, sharers});
    std::erase_if(tilings, [&](const Tiling& tiling) {
        if (tiling.shared_bytes(product) > kMostSharedBytes ||
            divide_up(product.m, tiling.rows()) % tiling.sharers != 0)
            return true;
        const bool has_many_weights = !is_float32(product) && product.n * product.k >= 500'000;
        if (tiling.sharers > 1 && (!has_many_weights || tiling.blocks(product) > kMostBlocksInFlight))
            return true;
        // Past these, registers spill or the unrolled code grows slow to compile.
        const int64_t most_tiles = (is_float32(product) ? 4 : 16) / (tiling.threads() > 256 ? 2 : 1);
        return tiling.column_tiles > most_tiles ||
               tiling.chunks(product) * (is_float32(product) ? tiling.column_tiles : 1) > 24;
    });
    return tilings;
}

}  // namespace

Value pack_weights(const Contraction& problem) {
    const MatrixProduct product = as_matrix_product(problem);
    const int64_t chunk = 4 * product.elements_per_unit();
    const Shape outer{divide_up(product.n, Tiling::kColumns), divide_up(product.k, chunk)};
    const Shape inner =
        is_float32(product) ? Shape{1, Tiling::kColumns, chunk, 1} : Shape{4, Tiling::kColumns, 4, 2};
    Builder build(Precision::model);
    // A lane holds 8 neighbouring halves of a row, where the tensor cores take pairs that lie 8 apart.
    const Value packed = build.compute({product.b->type, joined(outer, inner)}, [&](const Index& i) {
        const Expr column = i[0] * Tiling::kColumns + i[3];
        const Expr k = i[1] * chunk + i[4] * (inner[0] * inner[3]) + i[2] * 2 + i[5];
        return select(column < product.n && k < product.k,
                      load(product.b, index_at(product.b, column * product.k + k)), 0);
    });
    return build.in_format(packed, {product.b->format.storage});
}

Expr load_packed_weight(const Value& packed, const Expr& column, const Expr& k) {
    return load(packed, {column / 8, k / 32, k % 8 / 2, column % 8, k % 32 / 8, k % 2});
}

std::optional<Tiling> choose_tiling(const Contraction& problem, bool saves_a_kernel) {
    const MatrixProduct product = as_matrix_product(problem);
    const bool has_windows =
        product.k > (std::holds_alternative<Convolution>(problem) ? product.a->shape[1] : product.k);
    const bool crowds = std::holds_alternative<MatrixProduct>(problem) && !is_float32(product) &&
                        2 * product.n * product.k <= kMultiprocessors * kMostSharedBytes;
    const auto time = [&](const Tiling& tiling) {
        return microseconds(product, tiling, has_windows) +
               (crowds ? crowding_microseconds(product, tiling) : 0);
    };
    const std::vector<Tiling> tilings = possible_tilings(product);
    const auto best = std::ranges::min_element(tilings, {}, time);
    if (best == tilings.end()) return std::nullopt;
    // The model is fitted to short kernels, and flatters long ones that are bound by arithmetic.
    double own = time(*best);
    if (is_float32(product)) {
        own = std::max(own, 2 + 1.0 * product.m * product.n * product.k / 7.5e6);
    } else if (product.k >= 256) {
        own = std::max(own, 1.5 * own - 4);
    }
    return own <= library_microseconds(problem, saves_a_kernel) ? std::optional(*best) : std::nullopt;
}

}  // namespace graphlens::runtime
