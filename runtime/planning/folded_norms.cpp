#include "runtime/planning/folded_norms.hpp"

#include <algorithm>

#include "runtime/planning/polynomial.hpp"
#include "runtime/planning/tiling.hpp"

namespace graphlens::runtime {
namespace {

/// Each block finds the moments again, which a product with more blocks than this does not repay.
constexpr int64_t kMostBlocks = 400;
/// A sum of squared deviations that comes from moments is only rounding below this share of the squares.
constexpr double kResolution = 1e-6;

/// A normalization of the rows of `x`, in terms of their moments.
class Normalization {
public:
    Normalization(Value raw, const MatrixProduct& product)
        : x(std::move(raw)),
          moments(make_value({DataType::f32, {product.m, 2}})),
          product_(product),
          row_(make_variable(product.m)),
          column_(make_variable(product.k)) {}

    /// Whether `kernel` is one: linear in each element, with sums over the row of at most the second degree.
    bool recognize(const Kernel& kernel) {
        bool fits = true;
        element_ =
            rewrite({kernel.at(index_at(kernel.output, row_ * product_.k + column_))}, [&](const Expr& expr) {
                const Expr sum = expr->op == Op::reduce ? from_moments(expr) : expr;
                fits = fits && sum.exists();
                return sum.exists() ? sum : expr;
            })[0];
        terms_ = expanded(element_, column_).value_or(Polynomial());
        const std::optional<Term> linear = linear_term(terms_);
        if (linear) gain_ = linear->column;
        const auto has_only_moments = [&](const Term& term) {
            return std::ranges::count(Kernel{.element = term.row}.sources(), x) == 0;
        };
        return fits && linear && std::ranges::all_of(terms_, has_only_moments);
    }

    /// The normalized value, with no reduction.
    Kernel pointwise() const {
        return kernel_for(product_.a, [&](const Index& i) {
            const Expr offset = offset_in(*product_.a, i);
            return substitute({element_}, {row_, column_}, {offset / product_.k, offset % product_.k})[0];
        });
    }

    /// `kernel`, which is the product of the normalized rows, on the raw ones.
    TiledKernel folded_into(const TiledKernel& kernel, bool stores_moments) const {
        Builder build(Precision::model);
        MatrixProduct product = product_;
        product.a = x;
        const auto weight = [&](const Expr& factor, const Expr& n, const Expr& k) {
            return load(product_.b, index_at(product_.b, n * product.k + k)) *
                   substitute({factor}, {column_}, {k})[0];
        };
        product.b = build.in_format(build.compute({product_.b->type, {product.n, product.k}},
                                                  [&](const Index& i) { return weight(gain_, i[0], i[1]); }),
                                    product_.b->format);

        const Value sums = stand_in(*kernel.sums(), kernel.sums()->format);
        const Kernel summing = kernel_for(sums, [&](const Index& i) {
            const Expr offset = offset_in(*sums, i);
            return reduce(Op::add, product.k, [&](const Expr& k) {
                return raw(offset / product.n, k) * load(product.b, {offset % product.n, k});
            });
        });
        const Kernel normalizing = kernel_for(kernel.sums(), [&](const Index& i) {
            const Expr offset = offset_in(*sums, i);
            // The mean cancels exactly only if it meets the weights as they were rounded.
            const auto summed_weights = [&](const Expr& factor) {
                return build.compute({DataType::f32, {product.n}}, [&](const Index& n) {
                    return reduce(Op::add, product.k, [&](const Expr& k) {
                        return factor.same_as(gain_) ? load(product.b, {n[0], k}) : weight(factor, n[0], k);
                    });
                });
            };
            Expr total;
            for (const Term& term : terms_) {
                const Expr part = substitute({term.row}, {row_}, {offset / product.n})[0] *
                                  (term.power == 1 ? load(sums, i)
                                                   : load(summed_weights(term.column), {offset % product.n}));
                total = total.exists() ? total + part : part;
            }
            return total;
        });
        const Kernel measuring = kernel_for(moments, [&](const Index& i) {
            return reduce(Op::add, product.k, [&](const Expr& k) {
                return raw(i[0], k) * select(equal(i[1], 0), 1, raw(i[0], k));
            });
        });
        const Tiling& tiling = std::get<TiledProduct>(kernel.form).tiling;
        return {TiledProduct{product, tiling, pack_weights(product), moments, stores_moments},
                {measuring, summing, kernel.finish().inlining(normalizing)}};
    }

    const Value x;
    const Value moments;

private:
    Expr raw(const Expr& row, const Expr& k) const { return load(x, index_at(x, row * product_.k + k)); }

    std::optional<Polynomial> expanded(const Expr& expr, const Expr& k) const {
        return as_polynomial(expr, k, [&](const Expr& part) {
            return part->source == x && offset_in(*x, part->operands).same_as(row_ * product_.k + k);
        });
    }

    /// Empty if the moments do not give it.
    Expr from_moments(const Expr& reduction) const {
        const Expr& body = reduction->operands[1];
        const std::optional<Polynomial> terms = expanded(body, reduction->operands[0]);
        if (!terms || reduction->combine != Op::add || extent_of(reduction->operands[0]) != product_.k)
            return {};
        Expr sum;
        for (const Term& term : *terms) {
            if (!term.column.is_literal(1)) return {};
            const Expr part =
                term.row * (term.power == 0 ? Expr(product_.k) : load(moments, {row_, term.power - 1}));
            sum = sum.exists() ? sum + part : part;
        }
        const auto highest = std::ranges::max(*terms, {}, &Term::power);
        const bool is_square = body->op == Op::multiply && body->operands[0].same_as(body->operands[1]);
        return is_square && highest.power == 2 && terms->size() > 1
                   ? max(sum, highest.row * load(moments, {row_, 1}) * kResolution)
                   : sum;
    }

    const MatrixProduct product_;
    const Expr row_;
    const Expr column_;
    Expr element_;
    Polynomial terms_;
    Expr gain_;
};

const MatrixProduct* product_with_moments(const TiledKernel* kernel) {
    const auto* form = kernel != nullptr ? std::get_if<TiledProduct>(&kernel->form) : nullptr;
    const auto* product = form != nullptr ? std::get_if<MatrixProduct>(&form->problem) : nullptr;
    const bool suits = product != nullptr && size_of(product->a->format.storage) == 2 &&
                       form->tiling.blocks(*product) <= kMostBlocks;
    return suits ? product : nullptr;
}

/// What `kernel` normalizes, if that is one value, which is stored as its result is.
Value raw_rows(const Kernel& kernel) {
    Values sources = kernel.sources();
    std::erase_if(sources, [](const Value& source) { return source->is_constant(); });
    const bool suits = sources.size() == 1 && !sources[0]->is_variable && !kernel.output->is_variable &&
                       sources[0]->size() == kernel.output->size() &&
                       sources[0]->format.storage == kernel.output->format.storage &&
                       cost_of(kernel).longest_reduction > 0;
    return suits ? sources[0] : Value();
}

bool reads_only_to_finish(const TiledKernel* kernel, const Value& value) {
    return kernel != nullptr &&
           std::none_of(kernel->definition.begin(), kernel->definition.end() - 1,
                        [&](const Kernel& part) { return std::ranges::count(part.sources(), value) > 0; });
}

void fold(Uses& uses, size_t position, const MatrixProduct product) {
    const TiledKernel kernel = std::get<TiledKernel>(uses.step(position).action);
    const std::optional<size_t> writer = uses.writer(product.a);
    const auto* producer = uses.action_at<Kernel>(writer);
    if (!writer || producer == nullptr || uses.is_result(product.a)) return;
    Normalization normalization(raw_rows(*producer), product);
    if (!normalization.x || !normalization.recognize(*producer) ||
        std::ranges::count(kernel.finish().sources(), product.a) > 0)
        return;
    std::set<size_t> others = uses.readers(product.a);
    others.erase(position);
    const auto can_normalize = [&](size_t other) {
        return other > position && (uses.action_at<Kernel>(other) != nullptr ||
                                    reads_only_to_finish(uses.action_at<TiledKernel>(other), product.a));
    };
    if (!std::ranges::all_of(others, can_normalize)) return;

    normalization.x->format_is_fixed = true;
    uses.replace(position, normalization.folded_into(kernel, !others.empty()));
    uses.step(position).absorb_origins(uses.step(*writer));
    uses.remove(*writer);
    for (const size_t other : others) {
        auto action = uses.step(other).action;
        auto* tiled = std::get_if<TiledKernel>(&action);
        Kernel& reader = tiled != nullptr ? tiled->definition.back() : std::get<Kernel>(action);
        reader = reader.inlining(normalization.pointwise());
        uses.replace(other, std::move(action));
    }
}

}  // namespace

void fold_normalizations(Uses& uses) {
    for (size_t position = 0; position < uses.size(); ++position)
        if (const MatrixProduct* product = product_with_moments(uses.action_at<TiledKernel>(position)))
            fold(uses, position, *product);
}

}  // namespace graphlens::runtime
