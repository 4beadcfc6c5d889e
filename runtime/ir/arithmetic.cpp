#include "runtime/ir/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace graphlens::runtime {
namespace {

constexpr std::array<MathFunction, 24> kFunctions{{
    {"acos", acos}, {"acosh", acosh}, {"asin", asin},   {"asinh", asinh}, {"atan", atan}, {"atanh", atanh},
    {"ceil", ceil}, {"cos", cos},     {"cosh", cosh},   {"erf", erf},     {"exp", exp},   {"expm1", expm1},
    {"fabs", fabs}, {"floor", floor}, {"log", log},     {"log1p", log1p}, {"rint", rint}, {"sin", sin},
    {"sinh", sinh}, {"sqrt", sqrt},   {"trunc", trunc}, {"tan", tan},     {"tanh", tanh}, {"erfc", erfc},
}};

template <class Number>
bool compare(Op op, Number left, Number right) {
    if (op == Op::equal) return left == right;
    return op == Op::less ? left < right : left <= right;
}

double apply_to_reals(Op op, double left, double right) {
    switch (op) {
        case Op::add: return left + right;
        case Op::subtract: return left - right;
        case Op::multiply: return left * right;
        case Op::divide: return left / right;
        case Op::remainder: return std::fmod(left, right);
        case Op::power: return std::pow(left, right);
        case Op::min: return left < right || std::isnan(left) ? left : right;
        case Op::max: return left > right || std::isnan(left) ? left : right;
        default: throw std::logic_error("not an operation on reals");
    }
}

template <class Integer>
uint64_t integer_power(Integer base, Integer exponent) {
    if (exponent < Integer{0} && base != 1 && base != static_cast<Integer>(-1)) return 0;
    uint64_t result = 1;
    auto square = static_cast<uint64_t>(base);
    for (auto rest = static_cast<uint64_t>(exponent); rest != 0; rest /= 2, square *= square)
        if (rest % 2 != 0) result *= square;
    return result;
}

template <class Integer>
uint64_t apply_to_integers(Op op, Integer left, Integer right) {
    const auto a = static_cast<uint64_t>(left);
    const auto b = static_cast<uint64_t>(right);
    // Dividing the lowest integer by -1 traps on the host.
    const bool negates = std::is_signed_v<Integer> && b == ~uint64_t{0};
    switch (op) {
        case Op::add: return a + b;
        case Op::subtract: return a - b;
        case Op::multiply: return a * b;
        case Op::divide: return b == 0 || negates ? a * b : left / right;
        case Op::remainder: return b == 0 || negates ? 0 : left % right;
        case Op::power: return integer_power(left, right);
        case Op::min: return std::min(left, right);
        case Op::max: return std::max(left, right);
        case Op::bit_and: return a & b;
        case Op::bit_or: return a | b;
        case Op::bit_xor: return a ^ b;
        case Op::shift_left: return b < 64 ? a << b : 0;
        case Op::shift_right: return b < 64 ? left >> b : left >> 63U >> 1U;
        default: throw std::logic_error("not an operation on integers");
    }
}

}  // namespace

const MathFunction& math_function(std::string_view name) {
    return kFunctions.at(std::ranges::find(kFunctions, name, &MathFunction::name) - kFunctions.begin());
}

bool is_comparison(Op op) { return op == Op::less || op == Op::less_equal || op == Op::equal; }

Scalar apply(Op op, DataType type, Scalar left, Scalar right) {
    const bool wide = type == DataType::u64;
    if (is_comparison(op)) {
        const bool holds = is_real(type) ? compare(op, left.real, right.real)
                           : wide        ? compare<uint64_t>(op, left.integer, right.integer)
                                         : compare(op, left.integer, right.integer);
        return {.integer = holds ? 1 : 0};
    }
    if (is_real(type)) return narrow({.real = apply_to_reals(op, left.real, right.real)}, type);
    const uint64_t bits = wide ? apply_to_integers<uint64_t>(op, left.integer, right.integer)
                               : apply_to_integers(op, left.integer, right.integer);
    return narrow({.integer = static_cast<int64_t>(bits)}, type);
}

Scalar identity_of(Op op, DataType type) {
    if (op == Op::min) return highest(type);
    if (op == Op::max) return lowest(type);
    return op == Op::multiply ? narrow({1, 1}, type) : Scalar{};
}

Scalar reinterpret_bits(Scalar value, DataType from, DataType to) {
    uint64_t bits = 0;
    write_element(&bits, from, 0, value);
    return read_element(&bits, to, 0);
}

}  // namespace graphlens::runtime
