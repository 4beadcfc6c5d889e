#include "runtime/planning/own_kernels.hpp"

#include <algorithm>

#include "runtime/operators/tensor_algebra.hpp"
#include "runtime/planning/tiling.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kMostRowsForOneWarp = 4;

bool is_pointwise(const Kernel& kernel) {
    return !kernel.scatter && !kernel.output->is_variable && cost_of(kernel).longest_reduction == 0;
}

bool all_loads(const Expr& element, const Value& source, const std::function<bool(const Index&)>& holds) {
    bool all = true;
    visit({element},
          [&](const Expr& expr) { all = all && (expr->source != source || holds(expr->operands)); });
    return all;
}

/// `kernel` as a scatter from the index of `sums`, if it reads each of those for exactly one of its elements.
/// It may reshape and transpose them.
std::optional<Kernel> indexed_like(const Value& sums, const Kernel& kernel) {
    if (!is_pointwise(kernel) || kernel.output->size() != sums->size() || sums->rank() > 5)
        return std::nullopt;
    const Index own = make_index(sums->shape);
    const Expr offset = offset_in(*sums, own);
    Shape order = axis_range(0, sums->rank());
    do {
        Expr position = literal({}, DataType::i64);
        for (const int64_t axis : order) position = position * sums->shape[axis] + own[axis];
        const Index place = unflatten(position, kernel.output->shape);
        const Expr element = kernel.at(place);
        if (all_loads(element, sums,
                      [&](const Index& index) { return offset_in(*sums, index).same_as(offset); }))
            return Kernel{kernel.output, own, element, place, literal({.integer = 1}, DataType::boolean)};
    } while (std::ranges::next_permutation(order).found);
    return std::nullopt;
}

/// `next`, which reads the call's output, from the call's bare sums.
Kernel from_sums(const LibraryCall& call, const Kernel& next) {
    return call.epilogue ? next.inlining(call.epilogue->definition) : next;
}

/// A value like this one that stays on chip, and so is not rounded.
Value accumulator_for(const Value& result) {
    return std::make_shared<ValueInfo>(
        ValueInfo{DataType::f32, result->shape, {DataType::f32, result->format.layout}});
}

/// Takes a literal factor out of the kernel's element, and gives it.
Expr take_factor(Kernel& kernel) {
    const Expr element = kernel.element;
    if (element->op != Op::multiply || element->operands[1]->op != Op::literal ||
        element->operands[0]->op != Op::load ||
        element->operands[0]->source->format.storage != kernel.output->format.storage)
        return 1.0;
    kernel.element = element->operands[0];
    return element->operands[1];
}

bool is_narrow(const Value& value) { return is_real(value->type) && size_of(value->format.storage) == 2; }

bool suits_tiles(const Contraction& problem, Precision precision) {
    const MatrixProduct product = as_matrix_product(problem);
    const bool is_exact = product.a->format.storage == DataType::f32 && precision != Precision::tf32 &&
                          product.m > kMostRowsForOneWarp;
    if ((!is_narrow(product.a) && !is_exact) || !product.b->is_constant()) return false;
    const auto* convolution = std::get_if<Convolution>(&problem);
    if (convolution == nullptr)
        return product.batch == 1 && !product.a_transposed && product.b_transposed &&
               product.k % product.elements_per_unit() == 0;
    return convolution->x->shape[1] == convolution->w->shape[1] &&
           convolution->x->shape[1] % product.elements_per_unit() == 0 &&
           convolution->x->format.layout == Layout::channels_last;
}

/// Whether the plain definition, one thread or warp for each sum, keeps up with a library.
bool suits_plain_kernel(const Contraction& problem) {
    constexpr int64_t kMostTaps = 128;
    constexpr int64_t kMostWeights = 1 << 22;
    const MatrixProduct product = as_matrix_product(problem);
    if (!is_real(product.a->type) || !product.b->is_constant()) return false;
    if (const auto* convolution = std::get_if<Convolution>(&problem))
        return convolution->w->shape[1] == 1 && convolution->x->shape[1] > 1 && product.k <= kMostTaps;
    return product.batch == 1 && product.b_transposed && product.m <= kMostRowsForOneWarp &&
           product.m * product.b->size() <= kMostWeights;
}

/// With the filters innermost, so that neighbouring threads read neighbouring weights.
Kernel with_filters_last(const Kernel& definition, const Convolution& convolution) {
    if (convolution.y->format.layout != Layout::channels_last) return definition;
    const Value& w = convolution.w;
    Builder build(Precision::model);
    const Value moved = transposed(build, w, joined(axis_range(1, w->rank()), {0}));
    return definition.inlining(
        kernel_for(w, [&](const Index& i) { return load(moved, joined(part(i, 1), {i[0]})); }));
}

class Chooser {
public:
    Chooser(Uses& uses, const Planner& planner) : uses_(uses), planner_(planner) {}

    void consider(size_t position) {
        const auto* call = uses_.action_at<LibraryCall>(position);
        if (call == nullptr) return;
        const auto* convolution = std::get_if<Convolution>(&call->problem);
        if (convolution != nullptr &&
            (convolution->pass != Convolution::Pass::forward || is_pinned(uses_.step(position))))
            return;
        if (planner_.uses_tiled_kernels() && (fuse_attention(position, *call) || tile(position, *call)))
            return;
        if (suits_plain_kernel(call->problem)) generate(position, *call);
    }

    bool has_generated = false;

private:
    /// The steps that become one, in the place of the last.
    using Group = std::set<size_t>;

    bool is_pinned(const Step& step) const {
        const auto& pinned = planner_.options().engines.pinned;
        return pinned.contains("*") || std::ranges::any_of(step.origins, [&](const Node* node) {
                   return pinned.contains(node->shown_name());
               });
    }

    bool replace(const Group& group, decltype(Step::action) action) {
        const size_t last = *group.rbegin();
        if (!std::ranges::all_of(group, [&](size_t position) { return uses_.can_move(position, last); }))
            return false;
        uses_.replace(last, std::move(action));
        for (auto position = std::next(group.rbegin()); position != group.rend(); ++position) {
            uses_.step(last).absorb_origins(uses_.step(*position));
            uses_.remove(*position);
        }
        return true;
    }

    /// The call's definition into fresh sums, and a finish for them that takes in the next kernel if it can.
    std::vector<Kernel> sums_and_finish(const LibraryCall& call, Group& group) {
        Kernel sums = call.definition;
        sums.output = accumulator_for(sums.output);
        const Kernel renaming = kernel_for(call.definition.output, elements_of(sums.output));
        const auto finishing = [&](const Kernel& next) {
            return indexed_like(sums.output, from_sums(call, next).inlining(renaming));
        };
        const std::optional<size_t> reader = uses_.only_reader(call.output());
        const auto* next = uses_.action_at<Kernel>(reader);
        if (const auto finish = next != nullptr ? finishing(*next) : std::nullopt) {
            group.insert(*reader);
            return {sums, *finish};
        }
        return {sums, finishing(kernel_for(call.output(), elements_of(call.output()))).value()};
    }

    bool tile(size_t position, const LibraryCall& call) {
        if (!suits_tiles(call.problem, planner_.options().precision) || call.output()->rank() > 5)
            return false;
        Group group{position};
        std::vector<Kernel> definition = sums_and_finish(call, group);
        const std::optional<Tiling> tiling = choose_tiling(call.problem, group.size() > 1);
        return tiling &&
               replace(group, TiledKernel{TiledProduct{call.problem, *tiling, pack_weights(call.problem)},
                                          std::move(definition)});
    }

    void generate(size_t position, const LibraryCall& call) {
        has_generated = true;
        const auto* convolution = std::get_if<Convolution>(&call.problem);
        const Kernel sums =
            convolution != nullptr ? with_filters_last(call.definition, *convolution) : call.definition;
        const std::optional<size_t> reader = uses_.only_reader(call.output());
        const auto* next = uses_.action_at<Kernel>(reader);
        if (next != nullptr && indexed_like(call.output(), *next) &&
            replace({position, *reader}, from_sums(call, *next).inlining(sums)))
            return;
        replace({position}, call.epilogue ? call.epilogue->definition.inlining(sums) : sums);
    }

    /// A kernel that computes `operand` into a fresh value: its producer's, if no other step needs that.
    Kernel operand_kernel(const Value& operand, Group& group) {
        Kernel copy = kernel_for(stand_in(*operand, operand->format), elements_of(operand));
        const std::optional<size_t> writer =
            uses_.only_reader(operand) ? uses_.writer(operand) : std::nullopt;
        const auto* producer = uses_.action_at<Kernel>(writer);
        if (!writer || producer == nullptr || producer->output != operand || !is_pointwise(*producer))
            return copy;
        group.insert(*writer);
        return copy.inlining(*producer);
    }

    static bool works_on_rows(const Kernel& weights, const Value& scores) {
        if (weights.scatter || weights.output->is_variable || weights.output->size() != scores->size() ||
            cost_of(weights).has_inner_reduction)
            return false;
        const int64_t length = scores->shape.back();
        const Expr row = make_variable(scores->size() / length);
        const Expr element =
            weights.at(unflatten(row * length + make_variable(length), weights.output->shape));
        return all_loads(element, scores, [&](const Index& index) {
            return (offset_in(*scores, index) / length).same_as(row) &&
                   (offset_in(*scores, index) % length)->op == Op::variable;
        });
    }

    static bool fits_on_chip(const FusedAttention& form) {
        constexpr int64_t kMostDepth = 128;
        const auto& [scoring, mixing, in_registers] = form;
        const auto is_batched = [](const MatrixProduct& p) {
            return p.a->shape[p.a->rank() - (p.a_transposed ? 1 : 2)] == p.m;
        };
        return is_narrow(scoring.a) && scoring.a->format == mixing.a->format && is_batched(scoring) &&
               is_batched(mixing) && !mixing.a_transposed && scoring.batch == mixing.batch &&
               scoring.m == mixing.m && scoring.n == mixing.k && scoring.k % 8 == 0 && mixing.n % 8 == 0 &&
               scoring.k <= kMostDepth && !scoring.b->is_constant() &&
               form.shared_bytes() <= kMostSharedBytes &&
               (in_registers ? mixing.n <= kMostDepth && scoring.n <= 256 &&
                                   scoring.n * (scoring.k + mixing.n) <= 32768
                             : divide_up(scoring.n, 128) * divide_up(scoring.k, 32) <= 8);
    }

    /// Scores in registers take less work, but spread it over fewer multiprocessors.
    static std::optional<FusedAttention> attention_for(const MatrixProduct& scoring,
                                                       const MatrixProduct& mixing) {
        constexpr int64_t kManyTiles = 265;
        const bool has_many_tiles = scoring.batch * divide_up(scoring.m, FusedAttention::kRows) >= kManyTiles;
        for (const bool in_registers : {has_many_tiles, false})
            if (FusedAttention form{scoring, mixing, in_registers}; fits_on_chip(form)) return form;
        return std::nullopt;
    }

    bool fuse_attention(size_t position, const LibraryCall& first) {
        const auto* scoring = std::get_if<MatrixProduct>(&first.problem);
        const std::optional<size_t> middle = uses_.only_reader(first.output());
        const auto* between = uses_.action_at<Kernel>(middle);
        const std::optional<size_t> end =
            between != nullptr ? uses_.only_reader(between->output) : std::nullopt;
        const auto* second = uses_.action_at<LibraryCall>(end);
        const auto* mixing = second != nullptr ? std::get_if<MatrixProduct>(&second->problem) : nullptr;
        if (scoring == nullptr || mixing == nullptr || mixing->a != between->output ||
            mixing->b == mixing->a || second->output()->rank() > 5)
            return false;
        const std::optional<FusedAttention> form = attention_for(*scoring, *mixing);
        if (!form) return false;
        Kernel weights = from_sums(first, *between);
        if (!works_on_rows(weights, first.definition.output)) return false;

        Group group{position, *middle, *end};
        std::vector<Kernel> parts;
        const auto from_chip = [&](const Kernel& kernel, const Value& operand) {
            parts.push_back(operand_kernel(operand, group));
            return kernel.inlining(kernel_for(operand, elements_of(parts.back().output)));
        };
        Kernel scores = from_chip(from_chip(first.definition, scoring->a), scoring->b);
        scores.output = accumulator_for(scores.output);
        // Every block loads all the keys, so scaling the scores is less work.
        const Expr factor =
            take_factor(parts[FusedAttention::queries]) * take_factor(parts[FusedAttention::keys]);
        weights = weights.inlining(kernel_for(first.definition.output, [&](const Index& i) {
            return load(scores.output, i) * cast(factor, DataType::f32);
        }));
        const std::vector<Kernel> last = sums_and_finish(*second, group);
        const Kernel sums = from_chip(last[0], mixing->b);
        parts.insert(parts.end(), {scores, weights, sums, last[1]});
        // What stays on chip must be read only where it is at hand.
        for (const size_t member : group)
            for (const Value& value : uses_.step(member).writes())
                for (const Kernel* part : {&parts[FusedAttention::weights], &parts.back()})
                    if (std::ranges::count(part->sources(), value) > 0) return false;
        return replace(group, TiledKernel{*form, std::move(parts)});
    }

    Uses& uses_;
    const Planner& planner_;
};

}  // namespace

bool choose_own_kernels(Uses& uses, const Planner& planner) {
    Chooser chooser(uses, planner);
    for (size_t position = 0; position < uses.size(); ++position) chooser.consider(position);
    return chooser.has_generated;
}

}  // namespace graphlens::runtime
