#include "runtime/planning/epilogues.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/operators/tensor_algebra.hpp"
#include "runtime/planning/polynomial.hpp"

namespace graphlens::runtime {
namespace {

/// Whether `expr` loads the element at the kernel's own index from a value of the kernel's own type.
bool is_same_element(const Expr& expr, const Kernel& kernel) {
    return expr->op == Op::load && expr->source->tensor_type() == kernel.output->tensor_type() &&
           std::ranges::equal(expr->operands, kernel.domain, &Expr::same_as);
}

bool is_bias(const Expr& expr, const Kernel& kernel, size_t axis) {
    return expr->op == Op::load && expr->source->size() == kernel.output->shape[axis] &&
           expr->source->type == kernel.output->type &&
           offset_in(*expr->source, expr->operands).same_as(kernel.domain[axis]);
}

bool can_take(const Value& value, Format format) {
    return !value->format_is_fixed || value->format == format;
}

void fix_format(const Value& value, Format format) {
    value->format = format;
    value->format_is_fixed = true;
}

/// Whether weights and sums that are multiplied by these are likely to stay within the range of float16.
bool is_moderate(const Value& gains) {
    constexpr double kMost = 256;
    if (!gains->data) return false;
    double largest = 0;
    for (const double gain : gains->data->reals()) largest = std::max(largest, std::abs(gain));
    return largest >= 1 / kMost && largest <= kMost;
}

/// If `next` scales and shifts each channel of a convolution by constants, makes `call` compute its output.
bool fold_into_weights(LibraryCall& call, const Kernel& next) {
    auto* convolution = std::get_if<Convolution>(&call.problem);
    // The definition reads uniform weights at one place only.
    if (convolution == nullptr || !convolution->w->is_constant() || convolution->w->is_uniform ||
        next.output->tensor_type() != call.output()->tensor_type())
        return false;
    const Kernel kernel = call.epilogue ? next.inlining(call.epilogue->definition) : next;
    const Value sums = call.definition.output;
    const Expr& channel = kernel.domain[1];
    const auto is_sum = [&](const Expr& expr) {
        return expr->source == sums && is_same_element(expr, kernel);
    };
    const Polynomial terms = as_polynomial(kernel.element, channel, is_sum).value_or(Polynomial());
    if (!linear_term(terms) ||
        !std::ranges::all_of(terms, [](const Term& term) { return term.row->op == Op::literal; }))
        return false;

    Builder build(Precision::model);
    const Value w = convolution->w;
    const auto coefficients = [&](int power) {
        Expr sum = literal({}, DataType::f32);
        for (const Term& term : terms)
            if (term.power == power) sum = sum + term.row * term.column;
        return build.compute({DataType::f32, {w->shape[0]}},
                             [&](const Index& i) { return substitute({sum}, {channel}, i)[0]; });
    };
    const Value gains = coefficients(1);
    if (!is_moderate(gains)) return false;
    const Value scaled =
        build.compute(w->tensor_type(), [&](const Index& i) { return load(w, i) * load(gains, {i[0]}); });
    const Value bias = build.in_format(converted(build, coefficients(0), w->type), {w->format.storage});
    convolution->w = build.in_format(scaled, w->format);
    call.definition = call.definition.inlining(kernel_for(w, elements_of(convolution->w)));
    call.epilogue = {
        kernel_for(kernel.output, [&](const Index& i) { return load(sums, i) + load(bias, {i[1]}); }), bias};
    return true;
}

/// If `next` only regroups the rows of a product with constant weights, makes `call` compute its output.
bool absorb_reshape(LibraryCall& call, const Kernel& next) {
    const auto* product = std::get_if<MatrixProduct>(&call.problem);
    const Value result = call.output();
    if (product == nullptr || !product->b->is_constant() || next.element->source != result ||
        next.output->type != result->type || next.output->size() != result->size() ||
        next.output->rank() == 0 || next.output->shape.back() != product->n ||
        !offset_in(*result, next.element->operands).same_as(flatten(next.domain, next.output->shape)))
        return false;
    const Value old_sums = call.definition.output;
    const Value sums = call.epilogue ? stand_in(*next.output, result->format) : next.output;
    call.definition = kernel_for(sums, [&](const Index& i) {
        return call.definition.at(index_at(old_sums, flatten(i, sums->shape)));
    });
    if (call.epilogue)
        call.epilogue->definition =
            next.inlining(call.epilogue->definition).inlining(kernel_for(old_sums, [&](const Index& i) {
                return load(sums, unflatten(offset_in(*old_sums, i), sums->shape));
            }));
    return true;
}

class EpilogueFusion {
public:
    explicit EpilogueFusion(Uses& uses) : uses_(uses) {}

    /// Moves the call at `position` down to its only reader, taking that reader's work with it.
    void extend(size_t position) {
        LibraryCall call = std::get<LibraryCall>(uses_.step(position).action);
        const Value result = call.output();
        const std::optional<size_t> only_reader = uses_.only_reader(result);
        const auto* next = uses_.action_at<Kernel>(only_reader);
        if (!only_reader || next == nullptr || next->output->is_variable ||
            !can_take(next->output, result->format) || !uses_.can_move(position, *only_reader))
            return;
        const size_t reader = *only_reader;

        Kernel kernel = *next;
        const std::optional<size_t> scaling = look_through_scaling(kernel, reader);
        Epilogue epilogue = call.epilogue.value_or(Epilogue{});
        if (!epilogue.relu && recognize(call, kernel, epilogue)) {
            epilogue.definition = call.epilogue ? kernel.inlining(call.epilogue->definition) : kernel;
            if (epilogue.residual) fix_format(epilogue.residual, result->format);
            call.epilogue = std::move(epilogue);
        } else if (!fold_into_weights(call, kernel) && !absorb_reshape(call, kernel)) {
            return;
        }
        fix_format(kernel.output, result->format);
        uses_.replace(reader, std::move(call));
        for (const size_t absorbed : {scaling.value_or(position), position}) {
            uses_.step(reader).absorb_origins(uses_.step(absorbed));
            uses_.remove(absorbed);
        }
    }

    void note_scaling(size_t position, const Kernel& kernel) {
        const Expr& element = kernel.element;
        if (!kernel.output->is_variable && element->op == Op::multiply &&
            std::ranges::any_of(element->operands, [](const Expr& e) { return e->op == Op::literal; }))
            scalings_[kernel.output] = position;
    }

private:
    std::optional<size_t> look_through_scaling(Kernel& kernel, size_t reader) {
        for (const Value& source : kernel.sources()) {
            const auto found = scalings_.find(source);
            if (found == scalings_.end() || !uses_.only_reader(source) ||
                uses_.action_at<Kernel>(found->second) == nullptr || !uses_.can_move(found->second, reader))
                continue;
            kernel = kernel.inlining(std::get<Kernel>(uses_.step(found->second).action));
            return found->second;
        }
        return std::nullopt;
    }

    static bool recognize(const LibraryCall& call, const Kernel& kernel, Epilogue& epilogue) {
        const Expr& element = kernel.element;
        if (element->op != Op::add && element->op != Op::max) return false;
        const auto is_result = [&](const Expr& e) {
            return e->source == call.output() && is_same_element(e, kernel);
        };
        const size_t own = is_result(element->operands[0]) ? 0 : 1;
        Expr other = element->operands[1 - own];
        if (!is_result(element->operands[own]) || other->source == call.output()) return false;
        if (element->op == Op::max) return epilogue.relu = other.is_literal(0);

        const Format format = call.output()->format;
        const size_t channel =
            std::holds_alternative<Convolution>(call.problem) ? 1 : kernel.domain.size() - 1;
        if (!epilogue.bias && is_bias(other, kernel, channel) &&
            (other->source->is_constant() || other->source->format == Format{format.storage})) {
            // For a constant, or a value that has the format already, this emits no step.
            epilogue.bias = Builder(Precision::model).in_format(other->source, {format.storage});
            return true;
        }
        if (epilogue.residual) return false;
        if (other->op == Op::multiply) {
            const size_t factor = other->operands[0]->op == Op::literal ? 0 : 1;
            if (other->operands[factor]->op != Op::literal) return false;
            epilogue.residual_scale = other->operands[factor]->number.real;
            other = Expr(other->operands[1 - factor]);
        }
        epilogue.residual = other->source;
        return is_same_element(other, kernel) && can_take(other->source, format) &&
               epilogue.residual_scale != 0;
    }

    Uses& uses_;
    std::map<Value, size_t> scalings_;  ///< Kernels that multiply by a literal.
};

bool takes_epilogue(const LibraryCall& call) {
    const auto* convolution = std::get_if<Convolution>(&call.problem);
    if (convolution == nullptr)
        return call.output()->rank() > 0 &&
               call.output()->shape.back() == std::get<MatrixProduct>(call.problem).n;
    return convolution->pass == Convolution::Pass::forward && is_real(convolution->x->type);
}

}  // namespace

void fuse_epilogues(Block& block, const Values& results) {
    Uses uses(block, results);
    EpilogueFusion fusion(uses);
    for (size_t position = 0; position < uses.size(); ++position)
        if (const auto* kernel = std::get_if<Kernel>(&uses.step(position).action))
            fusion.note_scaling(position, *kernel);
    for (size_t position = 0; position < uses.size(); ++position) {
        const auto* call = std::get_if<LibraryCall>(&uses.step(position).action);
        if (call != nullptr && takes_epilogue(*call)) fusion.extend(position);
    }
    uses.compact();
}

}  // namespace graphlens::runtime
