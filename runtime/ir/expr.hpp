#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/ir/arithmetic.hpp"
#include "runtime/ir/value.hpp"

/// Scalar expressions. An operator is defined once, as the expression for one element of its result; shape
/// inference, constant folding, fusion and kernel generation all work from that.
///
/// Every expression is total: loads clamp their indices, so both sides of a select may be evaluated.
namespace graphlens::runtime {

struct ExprNode;

/// What an integer expression can evaluate to, both ends included.
struct Bounds {
    int64_t low = INT64_MIN;
    int64_t high = INT64_MAX;
    bool within(int64_t least, int64_t most) const { return low >= least && high <= most; }
};

class Expr {
public:
    Expr() = default;
    explicit Expr(ExprNode node);
    /// A plain number takes the type of the operand that it meets.
    template <std::integral Integer>
    Expr(Integer number) : Expr(untyped({.integer = static_cast<int64_t>(number)}, DataType::i64)) {}
    Expr(double number) : Expr(untyped({.real = number}, DataType::f64)) {}

    const ExprNode* operator->() const { return node_.get(); }
    bool exists() const { return node_ != nullptr; }
    bool same_as(const Expr& other) const;
    bool is_literal(double number) const;
    bool depends_on(const Expr& variable) const;

private:
    static Expr untyped(Scalar number, DataType type);
    std::shared_ptr<const ExprNode> node_;
};

using Index = std::vector<Expr>;

struct ExprNode {
    Op op = Op::literal;
    DataType type = DataType::i64;  ///< Never a 16-bit float: those compute in f32.
    std::vector<Expr> operands;
    Scalar number;                           ///< A literal, or a variable's serial number.
    Value source;                            ///< Loads and fetches.
    Op combine = Op::add;                    ///< Reductions.
    DataType from = DataType::i64;           ///< Bit casts.
    DataType to = DataType::i64;             ///< Casts and bit casts: may be a 16-bit float.
    const MathFunction* function = nullptr;  ///< Functions.
    bool is_untyped = false;
    Bounds bounds;

    // Derived on construction.
    Digest digest;                   ///< Equal for expressions that are built alike.
    std::vector<int64_t> variables;  ///< The serial numbers of its free variables, sorted.
};

Expr literal(Scalar number, DataType type);

/// A new variable that counts from 0 to `extent` - 1, or the literal 0 when that is its only value.
Expr make_variable(int64_t extent);
Index make_index(const Shape& shape);
int64_t extent_of(const Expr& variable);

Expr load(const Value& source, Index index);
/// The only element of `source`.
Expr load_scalar(const Value& source);
Expr fetch(const Value& source, const Expr& offset);
Expr binary(Op op, Expr left, Expr right);
Expr select(const Expr& condition, Expr then, Expr otherwise);
Expr cast(const Expr& operand, DataType to);
Expr bit_cast(const Expr& operand, DataType from, DataType to);
Expr math(std::string_view function, const Expr& operand);

/// Combines `body` over every index of `extents`, with add, multiply, min or max.
Expr reduce(Op combine, const Shape& extents, const std::function<Expr(const Index&)>& body);
Expr reduce(Op combine, int64_t extent, const std::function<Expr(const Expr&)>& body);

inline Expr operator+(const Expr& a, const Expr& b) { return binary(Op::add, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return binary(Op::subtract, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return binary(Op::multiply, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return binary(Op::divide, a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return binary(Op::remainder, a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return binary(Op::less, a, b); }
inline Expr operator<=(const Expr& a, const Expr& b) { return binary(Op::less_equal, a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return b < a; }
inline Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
inline Expr operator&&(const Expr& a, const Expr& b) { return binary(Op::bit_and, a, b); }
inline Expr operator||(const Expr& a, const Expr& b) { return binary(Op::bit_or, a, b); }
inline Expr operator!(const Expr& a) { return binary(Op::bit_xor, a, 1); }
inline Expr operator-(const Expr& a) { return a * -1; }
inline Expr equal(const Expr& a, const Expr& b) { return binary(Op::equal, a, b); }
inline Expr min(const Expr& a, const Expr& b) { return binary(Op::min, a, b); }
inline Expr max(const Expr& a, const Expr& b) { return binary(Op::max, a, b); }
inline Expr clamp(const Expr& x, const Expr& low, const Expr& high) { return min(max(x, low), high); }
inline Expr is_nan(const Expr& x) { return !equal(x, x); }
inline Expr in_range(const Expr& x, int64_t extent) { return x >= 0 && x < extent; }

/// The row-major position of `index` in `shape`, and the reverse.
Expr flatten(std::span<const Expr> index, std::span<const int64_t> shape);
Index unflatten(const Expr& position, std::span<const int64_t> shape);

/// The same operation on other operands, simplified again.
Expr with_operands(const Expr& expr, const std::vector<Expr>& operands);

}  // namespace graphlens::runtime
