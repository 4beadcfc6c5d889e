#include "runtime/ir/interpreter.hpp"

#include <map>

#include "core/support/error.hpp"
#include "runtime/ir/loop_nest.hpp"

namespace graphlens::runtime {
namespace {

constexpr double kMaxHostWork = 1e8;

class Interpreter {
public:
    Interpreter(LoopNest nest, const std::function<const void*(const Value&)>& address_of)
        : nest_(std::move(nest)), results_(nest_.instructions.size()) {
        for (const LoopNest::Instruction& instruction : nest_.instructions)
            addresses_.push_back(instruction.expr->source ? address_of(instruction.expr->source) : nullptr);
    }

    void run(void* destination) {
        repeat(LoopNest::kRows, [&] { repeat(LoopNest::kColumns, [&] { store(destination); }); });
    }

private:
    template <class Action>
    void repeat(size_t which, const Action& after_body) {
        const LoopNest::Loop& loop = nest_.loops[which];
        for (int64_t i = 0; i < loop.extent; ++i) {
            results_[loop.counter].integer = i;
            for (const size_t instruction : loop.body) results_[instruction] = compute(instruction);
            after_body();
        }
    }

    void store(void* destination) const {
        if (nest_.guard() && results_[*nest_.guard()].integer == 0) return;
        const int64_t offset = results_[nest_.offset()].integer;
        Scalar element = results_[nest_.element()];
        if (nest_.combine) {
            element = apply(*nest_.combine, arithmetic_type(nest_.storage),
                            read_element(destination, nest_.storage, offset), element);
        }
        write_element(destination, nest_.storage, offset, element);
    }

    Scalar compute(size_t which) {
        const auto& [expr, operands, loop] = nest_.instructions[which];
        if (expr->op == Op::literal) return expr->number;
        const Scalar& first = results_[operands[0]];
        switch (expr->op) {
            case Op::fetch:
                return read_element(addresses_[which], expr->source->format.storage, first.integer);
            case Op::select: return results_[operands[first.integer != 0 ? 1 : 2]];
            case Op::cast: return convert(first, expr->operands[0]->type, expr->to);
            case Op::bit_cast: return reinterpret_bits(first, expr->from, expr->to);
            case Op::function: return narrow({.real = expr->function->evaluate(first.real)}, expr->type);
            case Op::reduce: return reduce_over(loop, expr->combine, expr->type, first);
            default: return apply(expr->op, expr->operands[0]->type, first, results_[operands[1]]);
        }
    }

    Scalar reduce_over(size_t loop, Op combine, DataType type, const Scalar& term) {
        Scalar total = identity_of(combine, type);
        repeat(loop, [&] { total = apply(combine, type, total, term); });
        return total;
    }

    LoopNest nest_;
    std::vector<Scalar> results_;
    std::vector<const void*> addresses_;
};

}  // namespace

void interpret(const Kernel& kernel, const ValueInfo& output, void* destination,
               const std::function<const void*(const Value&)>& address_of) {
    Interpreter(make_loop_nest(kernel, output, true), address_of).run(destination);
}

Tensor evaluate(const ValueInfo& constant) {
    if (constant.data) return *constant.data;
    if (cost_of(*constant.recipe).work > kMaxHostWork)
        throw InputError("a {} constant is too large to compute on the host", constant.tensor_type().text());
    Tensor result({constant.format.storage, constant.shape});
    std::map<Value, Tensor> operands;
    interpret(*constant.recipe, constant, result.data(), [&](const Value& source) {
        if (source->data) return source->data->bytes().data();
        if (!operands.contains(source)) operands[source] = evaluate(*source);
        return operands[source].bytes().data();
    });
    return result;
}

}  // namespace graphlens::runtime
