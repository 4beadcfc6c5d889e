#include <cmath>
#include <numbers>

#include "core/support/text.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

using Operands = std::vector<Expr>;
using Rule = std::function<Expr(Operator&, const Operands&)>;

/// An operator on `arity` broadcast inputs (0: any number), whose result has `type` or that of its first.
OperatorDefinition pointwise(size_t arity, const Rule& rule, std::optional<DataType> type = {}) {
    return {[=](Operator& op) {
        const Values inputs = op.inputs();
        require(arity == 0 || inputs.size() == arity, "it takes {}, not {}", count_of(arity, "input"),
                inputs.size());
        op.set(0, map(op.build, inputs, type.value_or(op.input(0)->type),
                      [&](const Operands& x) { return rule(op, x); }));
    }};
}

OperatorDefinition unary(const std::function<Expr(const Expr&)>& rule, std::optional<DataType> type = {}) {
    return pointwise(1, [=](Operator&, const Operands& x) { return rule(x[0]); }, type);
}

Expr fold(Op combine, const Operands& x) {
    if (x.size() == 1) return x[0];
    const int64_t half = (std::ssize(x) + 1) / 2;
    return binary(combine, fold(combine, part(x, 0, half)), fold(combine, part(x, half)));
}

OperatorDefinition folding(Op combine, size_t arity) {
    const Rule rule = [=](Operator&, const Operands& x) { return fold(combine, x); };
    return is_comparison(combine) ? pointwise(arity, rule, DataType::boolean) : pointwise(arity, rule);
}

Expr gelu(Operator& op, const Expr& x) {
    if (op.choice("approximate", {"none", "tanh"}) == "none")
        return 0.5 * x * (1 + math("erf", x * (1 / std::numbers::sqrt2)));
    return 0.5 * x * (1 + math("tanh", std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

Expr swish(Operator& op, const Expr& x) { return x * activate("Sigmoid", x * op.real("alpha", 1)); }

Expr power(Operator&, const Operands& x) {
    const DataType type = !is_real(x[0]->type) && is_real(x[1]->type) ? DataType::f64 : x[0]->type;
    return binary(Op::power, cast(x[0], type), cast(x[1], type));
}

Expr modulo(Operator& op, const Operands& x) {
    Expr rest = x[0] % x[1];
    if (op.flag("fmod")) return rest;
    const Expr floored = select(equal(rest < 0, x[1] < 0), rest, rest + x[1]);
    // A zero takes the sign of the divisor.
    return select(equal(rest, 0), select(x[1] < 0, like(-0.0, rest), 0), floored);
}

Expr is_infinite(Operator& op, const Operands& x) {
    const auto side = [&](std::string_view name, double end) {
        return equal(x[0], end) && Expr(op.flag(name, true) ? 1 : 0);
    };
    return side("detect_negative", -kInfinity) || side("detect_positive", kInfinity);
}

void clip(Operator& op) {
    const Value x = op.input(0);
    op.set(0, op.build.compute(x->tensor_type(), [&](const Index& i) {
        Expr result = load(x, i);
        if (op.has(1)) result = max(result, load_scalar(op.input(1)));
        if (op.has(2)) result = min(result, load_scalar(op.input(2)));
        if (op.has_attribute("min")) result = max(result, op.real("min", 0));
        if (op.has_attribute("max")) result = min(result, op.real("max", 0));
        return result;
    }));
}

void cast_to(Operator& op, DataType type) {
    // These concern only 8-bit floats.
    op.ignore("saturate");
    op.ignore("round_mode");
    op.set(0, converted(op.build, op.input(0), type));
}

void reinterpret(Operator& op) {
    const Value x = op.input(0);
    const DataType to = data_type_from_onnx(op.integer("to"));
    require(size_of(to) == size_of(x->type), "{} and {} differ in size", name_of(x->type), name_of(to));
    op.set(0, map(op.build, {x}, to, [&](const Operands& e) { return bit_cast(e[0], x->type, to); }));
}

void where(Operator& op) {
    op.set(0, map(op.build, {op.input(0), op.input(1), op.input(2)}, op.input(1)->type,
                  [](const Operands& x) { return select(x[0], x[1], x[2]); }));
}

void dropout(Operator& op) {
    op.ignore("ratio");
    op.ignore("seed");
    if (op.has(2) && op.known(2).integer(0) != 0)
        require(op.has(1) && op.known(1).real(0) == 0,
                "dropping at random is not supported: export for inference");
    op.set(0, op.input(0));
    op.set(1, op.build.fill({op.opset < 10 ? op.input(0)->type : DataType::boolean, op.input(0)->shape}, 1));
}

void add_arithmetic(Registry& registry) {
    for (const auto& [name, op] :
         std::initializer_list<std::pair<const char*, Op>>{{"Add", Op::add},
                                                           {"Sub", Op::subtract},
                                                           {"Mul", Op::multiply},
                                                           {"Div", Op::divide},
                                                           {"And", Op::bit_and},
                                                           {"Or", Op::bit_or},
                                                           {"Xor", Op::bit_xor},
                                                           {"BitwiseAnd", Op::bit_and},
                                                           {"BitwiseOr", Op::bit_or},
                                                           {"BitwiseXor", Op::bit_xor},
                                                           {"Less", Op::less},
                                                           {"LessOrEqual", Op::less_equal},
                                                           {"Equal", Op::equal}})
        registry[name] = folding(op, 2);
    registry["Sum"] = folding(Op::add, 0);
    registry["Min"] = folding(Op::min, 0);
    registry["Max"] = folding(Op::max, 0);
    registry["Mean"] = pointwise(0, [](Operator&, const Operands& x) { return fold(Op::add, x) / x.size(); });
    registry["Greater"] =
        pointwise(2, [](Operator&, const Operands& x) { return x[0] > x[1]; }, DataType::boolean);
    registry["GreaterOrEqual"] =
        pointwise(2, [](Operator&, const Operands& x) { return x[0] >= x[1]; }, DataType::boolean);
    registry["Pow"] = pointwise(2, power);
    registry["Mod"] = pointwise(2, modulo);
    registry["BitShift"] = pointwise(2, [](Operator& op, const Operands& x) {
        return binary(op.choice("direction", {"LEFT", "RIGHT"}) == "LEFT" ? Op::shift_left : Op::shift_right,
                      x[0], x[1]);
    });
    registry["Neg"] = unary([](const Expr& x) { return -x; });
    registry["Not"] = unary([](const Expr& x) { return !x; });
    registry["BitwiseNot"] = unary([](const Expr& x) { return binary(Op::bit_xor, x, -1); });
    registry["Abs"] =
        unary([](const Expr& x) { return is_real(x->type) ? math("fabs", x) : select(x < 0, -x, x); });
    registry["Sign"] = unary([](const Expr& x) { return select(x > 0, 1, select(x < 0, -1, x)); });
    registry["Reciprocal"] = unary([](const Expr& x) { return 1 / x; });
    registry["Round"] = unary([](const Expr& x) { return math("rint", x); });
    registry["IsNaN"] = unary(is_nan, DataType::boolean);
    registry["IsInf"] = pointwise(1, is_infinite, DataType::boolean);
    for (const std::string name :
         {"Acos", "Acosh", "Asin",  "Asinh", "Atan",  "Atanh", "Ceil", "Cos",  "Cosh", "Erf",
          "Exp",  "Expm1", "Floor", "Log",   "Log1p", "Sin",   "Sinh", "Sqrt", "Tan",  "Tanh"}) {
        const std::string function = static_cast<char>(std::tolower(name[0])) + name.substr(1);
        registry[name] = unary([=](const Expr& x) { return math(function, x); });
    }
}

void add_activations(Registry& registry) {
    for (const char* name :
         {"Relu", "Sigmoid", "LeakyRelu", "ThresholdedRelu", "HardSigmoid", "Elu", "Softsign", "Softplus"}) {
        registry[name] = pointwise(1, [=](Operator& op, const Operands& x) {
            const auto given = [&](const char* key) {
                return op.has_attribute(key) ? std::optional(op.real(key, 0)) : std::nullopt;
            };
            return activate(name, x[0], given("alpha"), given("beta"));
        });
    }
    registry["Selu"] = pointwise(1, [](Operator& op, const Operands& x) {
        return activate("Elu", x[0], op.real("alpha", 1.67326319217681884765625)) *
               op.real("gamma", 1.05070102214813232421875);
    });
    registry["Celu"] = pointwise(1, [](Operator& op, const Operands& x) {
        const double alpha = op.real("alpha", 1);
        return max(x[0], 0) + min(alpha * math("expm1", x[0] / alpha), 0);
    });
    registry["Shrink"] = pointwise(1, [](Operator& op, const Operands& x) {
        const double bias = op.real("bias", 0);
        const double limit = op.real("lambd", 0.5);
        const Expr real = is_real(x[0]->type) ? x[0] : cast(x[0], DataType::f64);
        return select(real < -limit, real + bias, select(real > limit, real - bias, 0));
    });
    registry["HardSwish"] = unary([](const Expr& x) { return x * activate("HardSigmoid", x, 1.0 / 6); });
    registry["Mish"] = unary([](const Expr& x) { return x * math("tanh", activate("Softplus", x)); });
    registry["PRelu"] =
        pointwise(2, [](Operator&, const Operands& x) { return select(x[0] < 0, x[0] * x[1], x[0]); });
    registry["Gelu"] = pointwise(1, [](Operator& op, const Operands& x) { return gelu(op, x[0]); });
    registry["GeGLU"] = pointwise(2, [](Operator& op, const Operands& x) { return gelu(op, x[0]) * x[1]; });
    registry["Swish"] = pointwise(1, [](Operator& op, const Operands& x) { return swish(op, x[0]); });
    registry["SwiGLU"] = pointwise(2, [](Operator& op, const Operands& x) { return swish(op, x[0]) * x[1]; });
}

}  // namespace

Expr activate(std::string_view name, const Expr& x, std::optional<double> alpha, std::optional<double> beta) {
    if (name == "Relu") return max(x, 0);
    if (name == "Tanh") return math("tanh", x);
    if (name == "Sigmoid") return 1 / (1 + math("exp", -x));
    if (name == "Affine") return x * alpha.value_or(1) + beta.value_or(0);
    if (name == "LeakyRelu") return select(x < 0, x * alpha.value_or(0.01F), x);
    if (name == "ThresholdedRelu") return select(x > alpha.value_or(1), x, 0);
    if (name == "ScaledTanh") return math("tanh", x * beta.value_or(1)) * alpha.value_or(1);
    if (name == "HardSigmoid") return clamp(x * alpha.value_or(0.2F) + beta.value_or(0.5), 0, 1);
    if (name == "Elu") return select(x < 0, math("expm1", x) * alpha.value_or(1), x);
    if (name == "Softsign") return x / (1 + math("fabs", x));
    if (name == "Softplus") return max(x, 0) + math("log1p", math("exp", -math("fabs", x)));
    throw InputError("the activation '{}' is not supported", printable(name));
}

void add_elementwise_operators(Registry& registry) {
    add_arithmetic(registry);
    add_activations(registry);
    registry["Clip"] = {clip};
    registry["Where"] = {where};
    registry["Cast"] = {[](Operator& op) { cast_to(op, data_type_from_onnx(op.integer("to"))); }};
    registry["CastLike"] = {[](Operator& op) { cast_to(op, op.input(1)->type); }};
    registry["BitCast"] = {reinterpret};
    registry["Dropout"] = {dropout, {2}};
    registry["Identity"] = {[](Operator& op) { op.set(0, op.input(0)); }};
}

}  // namespace graphlens::runtime
