#pragma once

#include <functional>
#include <map>
#include <utility>

#include "runtime/ir/step.hpp"
#include "runtime/options.hpp"

namespace graphlens::runtime {

using Formula = std::function<Expr(const Index&)>;
using Values = std::vector<Value>;

/// Appends steps to a block. Whatever depends only on constants becomes a constant instead.
class Builder {
public:
    /// `tiles_small_products`: they will run as kernels of our own, which want other padding and layouts than
    /// the libraries.
    explicit Builder(Precision precision, bool tiles_small_products = false)
        : precision_(precision), tiles_small_products_(tiles_small_products) {}

    /// The operator that the following steps belong to. Returns the previous one.
    const Node* attribute_to(const Node* origin) { return std::exchange(origin_, origin); }
    void emit(decltype(Step::action) action);
    void append(Step step) { block_.push_back(std::move(step)); }
    Block finish() { return std::move(block_); }
    /// The steps that `build` emits, as a block of their own.
    Block nested(const std::function<void()>& build);

    Value compute(const TensorType& type, const Formula& element);
    Value fill(const TensorType& type, const Expr& element);

    /// `value` lying in memory as `format` says: itself where that can still be arranged, else a copy.
    Value in_format(const Value& value, Format format);
    Value plain(const Value& value) { return in_format(value, {value->type}); }
    /// What a library call stores values of `type` as.
    DataType library_storage(DataType type) const;
    Precision precision() const { return precision_; }
    bool tiles_small_products() const { return tiles_small_products_; }

    static Value variable(const TensorType& type);
    Value variable(const Value& initial);
    void assign(const Value& target, const Value& source);

    struct Update {
        Index place;  ///< An update outside the target is dropped.
        Expr element;
        Expr guard = literal({.integer = 1}, DataType::boolean);
    };
    void scatter(const Value& target, const Shape& domain, const std::function<Update(const Index&)>& update,
                 std::optional<Op> combine = {});

    struct LoopState {
        Values carried;
        Value condition;  ///< Empty: true.
    };
    /// Runs `body` on the device while the condition holds, at most `limit` times (empty: no limit). Returns
    /// the carried values and, after them, the number of iterations.
    Values repeat(const Value& limit, const LoopState& initial,
                  const std::function<LoopState(const Value& iteration, const Values& carried)>& body);

private:
    Value define(const Value& output, const Formula& element);

    Precision precision_;
    bool tiles_small_products_;
    const Node* origin_ = nullptr;
    Block block_;
    std::map<std::pair<Value, Format>, Value> copies_;
};

Formula elements_of(const Value& source);
Kernel kernel_for(const Value& output, const Formula& element);
Value integer_constant(int64_t number);

}  // namespace graphlens::runtime
