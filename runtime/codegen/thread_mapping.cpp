#include "runtime/codegen/thread_mapping.hpp"

#include <algorithm>
#include <bit>

namespace graphlens::runtime {
namespace {

/// Fewer threads than this leave a large GPU partly idle.
constexpr int64_t kEnoughThreads = 16384;
constexpr int64_t kWidestVector = 8;

int64_t choose_lanes(const KernelCost& cost, int64_t elements, std::optional<int64_t> block) {
    const bool is_window =
        cost.columns == 1 && cost.longest_reduction <= 2 * kWarp && elements >= kEnoughThreads;
    if (cost.longest_reduction < kWarp || is_window) return 1;
    const int64_t rows = elements / cost.columns;
    const auto wanted =
        static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max(cost.longest_reduction, cost.columns) / 4));
    if (block) return rows == 1 && wanted > kWarp ? *block : kWarp;
    // A warp needs no barriers. It serves where it loads its row at once, or there are rows to fill the GPU.
    if (wanted <= 2 * kWarp || rows * kWarp >= 2 * kEnoughThreads) return kWarp;
    return std::min<int64_t>(wanted, 1024);
}

/// Replaces a counter by one that counts vectors, unless that would scatter accesses which were neighbours.
class Vectorizer {
public:
    /// With `gathers`, loads need not be whole vectors.
    Vectorizer(int64_t width, bool gathers) : position(make_variable(width)), gathers_(gathers) {}

    /// The new counter. `roots` change only if it differs.
    Expr split(const Expr& counter, std::vector<Expr>& roots, std::optional<size_t> offset = {}) const {
        const int64_t width = extent_of(position);
        if (width == 1 || extent_of(counter) % width != 0) return counter;
        Expr vectors = make_variable(extent_of(counter) / width);
        std::vector<Expr> changed = substitute(roots, {counter}, {vectors * width + position});
        bool is_whole = !offset || is_contiguous(changed[*offset], position);
        visit(changed, [&](const Expr& expr) {
            if (expr->op == Op::fetch && expr.depends_on(position) && !gathers_)
                is_whole = is_whole && is_contiguous(expr->operands[0], position);
        });
        if (!is_whole) return counter;
        roots = std::move(changed);
        return vectors;
    }

    Expr split_reduction(const Expr& reduction) const {
        std::vector<Expr> body{reduction->operands[1]};
        const Expr counter = split(reduction->operands[0], body);
        if (counter.same_as(reduction->operands[0]) || !body[0].depends_on(position)) return reduction;
        return with_operands(reduction, {position, with_operands(reduction, {counter, body[0]})});
    }

    const Expr position;

private:
    bool gathers_;
};

}  // namespace

bool is_contiguous(const Expr& offset, const Expr& position) {
    const Expr base = offset - position;
    return !base.depends_on(position) && (base % extent_of(position)).is_literal(0);
}

LoopNest map_to_threads(const Kernel& kernel, const ValueInfo& output, std::optional<int64_t> block) {
    const int64_t elements = kernel.size();
    const KernelCost cost = cost_of(kernel);
    const int64_t lanes = choose_lanes(cost, elements, block);
    const LoopNest scalar = make_loop_nest(kernel, output, lanes > 1);

    const int64_t room =
        lanes > 1 ? divide_up(cost.longest_reduction, lanes) : elements / block.value_or(2 * kEnoughThreads);
    const int64_t widest = kernel.scatter ? 1 : std::clamp<int64_t>(room, 1, kWidestVector);
    const auto width =
        static_cast<int64_t>(lanes > 1 ? std::bit_ceil<uint64_t>(widest) : std::bit_floor<uint64_t>(widest));
    // Where a vector is all of an axis, or the layout changes, it scatters no loads that were neighbours. A
    // huge copy needs several loads in flight in each thread to reach the memory's speed.
    const bool spans_axis = output.rank() > 0 && output.shape[output.axis_order().back()] == width;
    const bool changes_layout =
        output.format.layout == Layout::channels_last && cost.longest_reduction == 0 &&
        std::ranges::all_of(kernel.sources(),
                            [](const Value& source) { return source->format.layout == Layout::row_major; });
    const bool is_huge_copy =
        !kernel.scatter && kernel.element->op == Op::load && elements >= 256 * kEnoughThreads;
    const Vectorizer vectorizer(is_huge_copy && size_of(output.format.storage) >= 4 ? 4 : width,
                                lanes == 1 && (spans_axis || changes_layout || is_huge_copy));
    std::vector<Expr> roots;
    roots.reserve(scalar.results.size());
    for (const size_t result : scalar.results) roots.push_back(scalar.expr(result));
    Expr row = scalar.counter(LoopNest::kRows);
    Expr column = scalar.counter(LoopNest::kColumns);
    if (lanes > 1) {
        roots = rewrite(std::move(roots), [&](const Expr& expr) {
            const bool is_shared = expr->op == Op::reduce && extent_of(expr->operands[0]) >= kWarp &&
                                   std::ssize(expr->variables) == (expr.depends_on(row) ? 1 : 0);
            return is_shared ? vectorizer.split_reduction(expr) : expr;
        });
    }
    Expr& innermost = lanes > 1 ? column : row;
    innermost = vectorizer.split(innermost, roots, 1);

    LoopNest nest = make_loop_nest(row, column, roots, vectorizer.position);
    nest.combine = scalar.combine;
    nest.storage = scalar.storage;
    nest.lanes = lanes;
    return nest;
}

}  // namespace graphlens::runtime
