#include "runtime/ir/expr.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/support/error.hpp"
#include "runtime/ir/index_algebra.hpp"

namespace graphlens::runtime {
namespace {

Digest digest_of(const ExprNode& node) {
    const std::array<uint64_t, 9> fields{static_cast<uint64_t>(node.op),
                                         static_cast<uint64_t>(node.type),
                                         static_cast<uint64_t>(node.combine),
                                         static_cast<uint64_t>(node.from),
                                         static_cast<uint64_t>(node.to),
                                         std::bit_cast<uint64_t>(node.number.real),
                                         static_cast<uint64_t>(node.number.integer),
                                         reinterpret_cast<uintptr_t>(node.source.get()),
                                         reinterpret_cast<uintptr_t>(node.function)};
    Digest digest = Digest::of({reinterpret_cast<const char*>(fields.data()), sizeof fields});
    for (const Expr& operand : node.operands) digest = digest.with(operand->digest);
    return digest;
}

std::vector<int64_t> free_variables(const ExprNode& node) {
    if (node.op == Op::variable) return {node.number.integer};
    std::vector<int64_t> all;
    for (const Expr& operand : node.operands)
        all.insert(all.end(), operand->variables.begin(), operand->variables.end());
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    if (node.op == Op::reduce) std::erase(all, node.operands[0]->number.integer);
    return all;
}

void unify_types(Expr& left, Expr& right) {
    if (left->type == right->type) return;
    if (left->is_untyped && (!right->is_untyped || is_real(right->type))) {
        left = cast(left, right->type);
    } else if (right->is_untyped) {
        right = cast(right, left->type);
    } else {
        throw InputError("it mixes {} and {}", name_of(left->type), name_of(right->type));
    }
}

/// The operand that `op` leaves unchanged or that decides the result alone, if there is one.
Expr trivial_result(Op op, const Expr& left, const Expr& right) {
    if ((op == Op::multiply || op == Op::divide || op == Op::power) && right.is_literal(1)) return left;
    if ((op == Op::add || op == Op::subtract) && right.is_literal(0)) return left;
    if (op == Op::multiply && left.is_literal(1)) return right;
    if (left->type == DataType::boolean && (op == Op::bit_and || op == Op::bit_or)) {
        const double neutral = op == Op::bit_and ? 1 : 0;
        if (left->op == Op::literal) return left.is_literal(neutral) ? right : left;
        if (right->op == Op::literal) return right.is_literal(neutral) ? left : right;
    }
    if (op == Op::power && right.is_literal(2)) return left * left;
    if (op == Op::power && right.is_literal(3)) return left * left * left;
    return {};
}

Expr reduction(Op combine, const Expr& variable, const Expr& body) {
    return Expr({.op = Op::reduce, .type = body->type, .operands = {variable, body}, .combine = combine});
}

}  // namespace

Expr::Expr(ExprNode node) {
    node.digest = digest_of(node);
    node.variables = free_variables(node);
    if (node.op != Op::variable) node.bounds = bounds_of(node);
    node_ = std::make_shared<const ExprNode>(std::move(node));
}

Expr Expr::untyped(Scalar number, DataType type) {
    return Expr({.type = type, .number = number, .is_untyped = true});
}

bool Expr::same_as(const Expr& other) const { return node_->digest == other->digest; }

bool Expr::is_literal(double number) const {
    return node_->op == Op::literal && convert(node_->number, node_->type, DataType::f64).real == number;
}

bool Expr::depends_on(const Expr& variable) const {
    return variable->op == Op::variable &&
           std::ranges::binary_search(node_->variables, variable->number.integer);
}

Expr literal(Scalar number, DataType type) {
    return Expr({.type = arithmetic_type(type), .number = narrow(number, type)});
}

Expr make_variable(int64_t extent) {
    static std::atomic<int64_t> serial;
    if (extent <= 1) return literal({}, DataType::i64);
    return Expr({.op = Op::variable, .number = {.integer = serial++}, .bounds = {0, extent - 1}});
}

Index make_index(const Shape& shape) {
    Index index;
    for (const int64_t extent : shape) index.push_back(make_variable(extent));
    return index;
}

int64_t extent_of(const Expr& variable) { return variable->bounds.high + 1; }

Expr load(const Value& source, Index index) {
    if (std::ssize(index) != source->rank())
        throw InputError("an operand is {}, but {} dimensions are needed", format_shape(source->shape),
                         index.size());
    if (source->size() == 0) return literal({}, source->type);
    if (source->is_uniform) index.assign(index.size(), 0);
    for (size_t axis = 0; axis < index.size(); ++axis)
        index[axis] = clamp(cast(index[axis], DataType::i64), 0, source->shape[axis] - 1);
    if (source->data && std::ranges::all_of(index, [](const Expr& i) { return i->op == Op::literal; })) {
        const Shape strides = source->strides();
        int64_t offset = 0;
        for (size_t axis = 0; axis < index.size(); ++axis)
            offset += index[axis]->number.integer * strides[axis];
        return literal(read_element(source->data->bytes().data(), source->format.storage, offset),
                       source->type);
    }
    return Expr({.op = Op::load,
                 .type = arithmetic_type(source->type),
                 .operands = std::move(index),
                 .source = source});
}

Expr load_scalar(const Value& source) {
    if (source->size() != 1) throw InputError("one element is needed, not {}", format_shape(source->shape));
    return load(source, Index(source->shape.size(), 0));
}

Expr fetch(const Value& source, const Expr& offset) {
    return Expr(
        {.op = Op::fetch, .type = arithmetic_type(source->type), .operands = {offset}, .source = source});
}

Expr binary(Op op, Expr left, Expr right) {
    unify_types(left, right);
    const DataType type = left->type;
    if (is_real(type) && op >= Op::bit_and && op <= Op::shift_right)
        throw InputError("it needs integers or bool, not {}", name_of(type));
    const DataType result = is_comparison(op) ? DataType::boolean : type;
    if (left->op == Op::literal && right->op == Op::literal)
        return literal(apply(op, type, left->number, right->number), result);
    if (Expr trivial = trivial_result(op, left, right); trivial.exists()) return trivial;
    if (type == DataType::i64)
        if (Expr simple = simplify_index(op, left, right); simple.exists()) return simple;
    return Expr({.op = op, .type = result, .operands = {std::move(left), std::move(right)}});
}

Expr select(const Expr& condition, Expr then, Expr otherwise) {
    if (condition->type != DataType::boolean)
        throw InputError("a condition must be bool, not {}", name_of(condition->type));
    unify_types(then, otherwise);
    if (condition->op == Op::literal) return condition.is_literal(0) ? otherwise : then;
    if (then.same_as(otherwise)) return then;
    return Expr({.op = Op::select, .type = then->type, .operands = {condition, then, otherwise}});
}

Expr cast(const Expr& operand, DataType to) {
    if (operand->op == Op::literal) return literal(convert(operand->number, operand->type, to), to);
    if (operand->type == to) return operand;
    return Expr({.op = Op::cast, .type = arithmetic_type(to), .operands = {operand}, .to = to});
}

Expr bit_cast(const Expr& operand, DataType from, DataType to) {
    return Expr(
        {.op = Op::bit_cast, .type = arithmetic_type(to), .operands = {operand}, .from = from, .to = to});
}

Expr math(std::string_view function, const Expr& operand) {
    if (!is_real(operand->type)) return cast(math(function, cast(operand, DataType::f64)), operand->type);
    const MathFunction& found = math_function(function);
    if (operand->op == Op::literal)
        return literal({.real = found.evaluate(operand->number.real)}, operand->type);
    return Expr({.op = Op::function, .type = operand->type, .operands = {operand}, .function = &found});
}

Expr reduce(Op combine, int64_t extent, const std::function<Expr(const Expr&)>& body) {
    const Expr variable = make_variable(extent);
    Expr term = body(variable);
    if (extent == 0) return literal(identity_of(combine, term->type), term->type);
    return extent == 1 ? term : reduction(combine, variable, term);
}

Expr reduce(Op combine, const Shape& extents, const std::function<Expr(const Index&)>& body) {
    return reduce(combine, element_count(extents),
                  [&](const Expr& k) { return body(unflatten(k, extents)); });
}

Expr flatten(std::span<const Expr> index, std::span<const int64_t> shape) {
    Expr position = literal({}, DataType::i64);
    for (size_t axis = 0; axis < index.size(); ++axis) position = position * shape[axis] + index[axis];
    return position;
}

Index unflatten(const Expr& position, std::span<const int64_t> shape) {
    Index index(shape.size());
    int64_t stride = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
        index[axis] = position / stride % shape[axis];
        stride *= shape[axis];
    }
    return index;
}

Expr with_operands(const Expr& expr, const std::vector<Expr>& operands) {
    switch (expr->op) {
        case Op::literal:
        case Op::variable: return expr;
        case Op::load: return load(expr->source, operands);
        case Op::fetch: return fetch(expr->source, operands[0]);
        case Op::reduce: return reduction(expr->combine, operands[0], operands[1]);
        case Op::select: return select(operands[0], operands[1], operands[2]);
        case Op::cast: return cast(operands[0], expr->to);
        case Op::bit_cast: return bit_cast(operands[0], expr->from, expr->to);
        case Op::function: return math(expr->function->name, operands[0]);
        default: return binary(expr->op, operands[0], operands[1]);
    }
}

}  // namespace graphlens::runtime
