#pragma once

#include <string_view>

#include "runtime/tensor/data_type.hpp"

/// The scalar operations of expressions, and what each means. Generated kernels follow these definitions.
namespace graphlens::runtime {

enum class Op : uint8_t {
    literal,
    variable,
    load,    ///< An element by its index on each axis.
    fetch,   ///< An element by its offset in memory. Loads become fetches once layouts are settled.
    reduce,  ///< Operands: the variable that it binds, and the body.
    select,
    cast,
    bit_cast,
    function,
    add,
    subtract,
    multiply,
    divide,     ///< Integers truncate, and dividing by 0 gives 0.
    remainder,  ///< With the sign of the dividend.
    power,
    min,  ///< NaN wins, here and in max.
    max,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    less,
    less_equal,
    equal,
};

/// A function of one real that C and CUDA both have under this name.
struct MathFunction {
    std::string_view name;
    double (*evaluate)(double);
};
const MathFunction& math_function(std::string_view name);

bool is_comparison(Op op);

/// A binary operation on two operands of `type`.
Scalar apply(Op op, DataType type, Scalar left, Scalar right);

/// The result of reducing nothing with add, multiply, min or max.
Scalar identity_of(Op op, DataType type);

Scalar reinterpret_bits(Scalar value, DataType from, DataType to);

}  // namespace graphlens::runtime
