#include "runtime/planning/epilogues.hpp"

#include <algorithm>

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

class EpilogueFusion {
public:
    explicit EpilogueFusion(Uses& uses) : uses_(uses) {}

    /// Moves the call at `position` down to its only reader, taking that reader's work with it.
    void extend(size_t position) {
        LibraryCall call = std::get<LibraryCall>(uses_.step(position).action);
        const Value result = call.output();
        const std::set<size_t> readers = uses_.readers(result);
        if (readers.size() != 1 || uses_.is_result(result)) return;
        const size_t reader = *readers.begin();
        const auto* next = std::get_if<Kernel>(&uses_.step(reader).action);
        if (next == nullptr || next->output->is_variable || !can_take(next->output, result->format) ||
            !uses_.can_move(position, reader))
            return;

        Kernel kernel = *next;
        const std::optional<size_t> scaling = look_through_scaling(kernel, reader);
        Epilogue epilogue = call.epilogue.value_or(Epilogue{});
        if (epilogue.relu || !recognize(call, kernel, epilogue)) return;
        epilogue.definition = call.epilogue ? kernel.inlining(call.epilogue->definition) : kernel;
        fix_format(kernel.output, result->format);
        if (epilogue.residual) fix_format(epilogue.residual, result->format);
        call.epilogue = std::move(epilogue);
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
            if (found == scalings_.end() || uses_.readers(source).size() != 1 || uses_.is_result(source) ||
                !uses_.can_move(found->second, reader))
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

void fuse_epilogues(Uses& uses) {
    EpilogueFusion fusion(uses);
    for (size_t position = 0; position < uses.size(); ++position)
        if (const auto* kernel = std::get_if<Kernel>(&uses.step(position).action))
            fusion.note_scaling(position, *kernel);
    for (size_t position = 0; position < uses.size(); ++position) {
        const auto* call = std::get_if<LibraryCall>(&uses.step(position).action);
        if (call != nullptr && takes_epilogue(*call)) fusion.extend(position);
    }
}

}  // namespace graphlens::runtime
