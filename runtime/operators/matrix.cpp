#include <algorithm>

#include "core/support/text.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"
#include "runtime/planning/tiling.hpp"

namespace graphlens::runtime {
namespace {

Shape batch_of(const Value& matrices) { return part(matrices->shape, 0, matrices->rank() - 2); }

Expr matrix_element(const Value& matrices, const Index& batch, const Expr& row, const Expr& column,
                    bool is_transposed) {
    return load_broadcast(matrices, joined(batch, is_transposed ? Index{column, row} : Index{row, column}));
}

/// Constant weights lie with k innermost. Many 16-bit columns are padded to whole 16 bytes, which tensor
/// cores need. Empty when `b` is as it should be.
Value with_rearranged_weights(Builder& build, const Value& a, const Value& b, bool b_transposed) {
    constexpr int64_t kManyColumns = 4096;
    if (!b->is_constant() || b->rank() != 2) return {};
    if (!b_transposed) return matrix_product(build, a, transposed(build, b, {1, 0}), false, true);
    const int64_t columns = b->shape[0];
    if (size_of(build.library_storage(b->type)) != 2 || columns < kManyColumns || columns % 8 == 0) return {};
    const int64_t depth = b->shape[1];
    const Value stored = stand_in(*a, {build.library_storage(a->type)});
    if (build.tiles_small_products() && depth % 8 == 0 &&
        choose_tiling(MatrixProduct{stored, b, 1, a->size() / depth, columns, depth}, false))
        return {};
    const Value wider =
        matrix_product(build, a, padded(build, b, {0, 0}, {8 - columns % 8, 0}, 0), false, true);
    return sliced(build, wider, wider->rank() - 1, 0, columns);
}

void gemm(Operator& op) {
    const bool a_transposed = op.flag("transA") && op.input(0)->rank() > 1;
    Value y = general_product(op.build, op.input(0), op.input(1, 2), a_transposed, op.flag("transB"));
    const double alpha = op.real("alpha", 1);
    const double beta = op.real("beta", 1);
    const auto scaled = [&](const Expr& x, double factor) {
        return is_real(x->type) || factor == 1 ? x * factor : like(cast(x, DataType::f64) * factor, x);
    };
    if (alpha != 1) y = map(op.build, {y}, y->type, [&](const Index& x) { return scaled(x[0], alpha); });
    if (op.has(2) && beta != 0) {
        require_broadcasts(op.input(2), y->shape);
        y = map(op.build, {y, op.input(2)}, y->type,
                [&](const Index& x) { return x[0] + scaled(x[1], beta); });
    }
    op.set(0, y);
}

void grouped_product(Operator& op) {
    const Value x = op.input(0, 2);
    const Value weights = op.input(1, 3);
    const Value groups = op.input(2, 2);
    const bool is_transposed = op.flag("transB");
    const int64_t columns = weights->shape[is_transposed ? 1 : 2];
    require_shape(x, {groups->shape[0], weights->shape[is_transposed ? 2 : 1]});
    op.set(0, op.build.compute({x->type, inserting(groups->shape, 2, columns)}, [&](const Index& i) {
        const Expr group = load(groups, {i[0], i[1]});
        const Expr sum = reduce(Op::add, x->shape[1], [&](const Expr& k) {
            return load(x, {i[0], k}) * matrix_element(weights, {group}, k, i[2], is_transposed);
        });
        return op.has(3) ? sum + load(op.input(3), {group, i[2]}) : sum;
    }));
}

/// Labels are letters, and the characters from 1 up stand for the axes of an ellipsis, counted from the back.
class Einsum {
public:
    Einsum(Builder& build, std::string equation, const Values& operands) : build_(build) {
        std::erase(equation, ' ');
        const size_t arrow = equation.find("->");
        std::string inputs = equation.substr(0, arrow) + ",";
        for (const Value& operand : operands) {
            const size_t comma = inputs.find(',');
            require(comma != std::string::npos, "the equation has too few terms");
            add_term(operand, inputs.substr(0, comma));
            inputs.erase(0, comma + 1);
        }
        require(inputs.empty(), "the equation has too many terms");
        output_ =
            expand(arrow == std::string::npos ? implicit_output() : equation.substr(arrow + 2), ellipsis_);
        for (const char label : output_)
            require(extents_.contains(label), "the output has a label that no input has");
    }

    Value evaluate() {
        while (terms_.size() > 1) contract_last_two();
        std::string summed;
        for (const auto& [label, extent] : extents_)
            if (has(terms_[0].labels, label) && !has(output_, label)) summed += label;
        return build_.compute({terms_[0].value->type, shape_of(output_)}, [&](const Index& i) {
            return reduce(Op::add, shape_of(summed),
                          [&](const Index& k) { return element(terms_[0], output_ + summed, joined(i, k)); });
        });
    }

private:
    struct Term {
        Value value;
        std::string labels;
    };

    static bool has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

    static std::string expand(std::string labels, int64_t ellipsis) {
        std::string axes;
        for (int64_t axis = ellipsis; axis > 0; --axis) axes += static_cast<char>(axis);
        const size_t dots = labels.find("...");
        if (dots != std::string::npos) labels.erase(dots, 3);
        require(std::ranges::all_of(labels, [](unsigned char c) { return std::isalpha(c) != 0; }),
                "the equation is malformed");
        return dots == std::string::npos ? labels : labels.insert(dots, axes);
    }

    void add_term(const Value& value, const std::string& spelled) {
        const int64_t ellipsis = std::max<int64_t>(value->rank() + 3 - std::ssize(spelled), 0);
        const std::string labels = expand(spelled, ellipsis);
        require(std::ssize(labels) == value->rank(), "the term '{}' does not fit {}", printable(spelled),
                format_shape(value->shape));
        if (has(spelled, '.')) ellipsis_ = std::max(ellipsis_, ellipsis);
        for (size_t axis = 0; axis < labels.size(); ++axis) {
            int64_t& extent = extents_.emplace(labels[axis], 1).first->second;
            extent = broadcast_shapes({extent}, {value->shape[axis]})[0];
        }
        terms_.push_back({value, labels});
    }

    size_t uses_of(char label) const {
        size_t uses = 0;
        for (const Term& term : terms_) uses += std::ranges::count(term.labels, label);
        return uses;
    }

    std::string implicit_output() const {
        std::string labels = "...";
        for (const auto& [label, extent] : extents_)
            if (std::isalpha(label) != 0 && uses_of(label) == 1) labels += label;
        return labels;
    }

    Shape shape_of(const std::string& labels) const {
        Shape shape;
        for (const char label : labels) shape.push_back(extents_.at(label));
        return shape;
    }

    static Expr element(const Term& term, const std::string& labels, const Index& index) {
        Index own;
        for (const char label : term.labels) own.push_back(index[labels.find(label)]);
        return load(term.value, own);
    }

    Value as_matrices(const Term& term, const std::string& batch, const std::string& rows,
                      const std::string& columns) {
        const std::string labels = batch + rows + columns;
        const Value arranged = build_.compute({term.value->type, shape_of(labels)},
                                              [&](const Index& i) { return element(term, labels, i); });
        return reshaped(build_, arranged,
                        {element_count(shape_of(batch)), element_count(shape_of(rows)),
                         element_count(shape_of(columns))});
    }

    void contract_last_two() {
        const Term a = terms_[terms_.size() - 2];
        const Term b = terms_.back();
        terms_.resize(terms_.size() - 2);
        std::string batch;
        std::string rows;
        std::string columns;
        std::string inner;
        for (const auto& [label, extent] : extents_) {
            const bool in_a = has(a.labels, label);
            const bool in_b = has(b.labels, label);
            const bool is_kept = has(output_, label) || uses_of(label) > 0;
            if (in_a || in_b) (!is_kept ? inner : !in_b ? rows : !in_a ? columns : batch) += label;
        }
        const Value product =
            matrix_product(build_, as_matrices(a, batch, rows, inner), as_matrices(b, batch, inner, columns));
        terms_.push_back(
            {reshaped(build_, product, shape_of(batch + rows + columns)), batch + rows + columns});
    }

    Builder& build_;
    std::vector<Term> terms_;
    std::map<char, int64_t> extents_;
    std::string output_;
    int64_t ellipsis_ = 0;
};

}  // namespace

Value matrix_product(Builder& build, Value a, Value b, bool a_transposed, bool b_transposed) {
    const auto extent = [](const Value& value, bool last) {
        return value->shape[value->rank() - (last ? 1 : 2)];
    };
    MatrixProduct product{.m = extent(a, a_transposed),
                          .n = extent(b, !b_transposed),
                          .k = extent(a, !a_transposed),
                          .a_transposed = a_transposed,
                          .b_transposed = b_transposed};
    require(a->type == b->type && product.k == extent(b, b_transposed), "{} cannot be multiplied by {}",
            a->tensor_type().text(), b->tensor_type().text());
    const Shape batch = broadcast_shapes(batch_of(a), batch_of(b));
    Value result = make_value({a->type, joined(batch, {product.m, product.n})});
    const Formula definition = [&](const Index& i) {
        const Index outer = part(i, 0, std::ssize(batch));
        return reduce(Op::add, product.k, [&](const Expr& k) {
            return matrix_element(a, outer, i[batch.size()], k, a_transposed) *
                   matrix_element(b, outer, k, i.back(), b_transposed);
        });
    };
    if (!is_real(a->type) || result->size() == 0 || product.k == 0 || (a->is_constant() && b->is_constant()))
        return build.compute(result->tensor_type(), definition);

    if (element_count(batch_of(b)) == 1 && !a_transposed) {
        if (const Value rearranged = with_rearranged_weights(build, a, b, b_transposed)) return rearranged;
        product.m *= element_count(batch);
    } else {
        product.batch = element_count(batch);
        a = expanded(build, a, joined(batch, part(a->shape, a->rank() - 2)));
        b = expanded(build, b, joined(batch, part(b->shape, b->rank() - 2)));
    }
    result->format = {build.library_storage(a->type)};
    product.a = a = build.in_format(a, result->format);
    product.b = b = build.in_format(b, result->format);
    build.emit(LibraryCall{product, kernel_for(result, definition)});
    return result;
}

Value general_product(Builder& build, const Value& a, const Value& b, bool a_transposed, bool b_transposed) {
    require(a->rank() > 0 && b->rank() > 0, "a scalar is not a matrix");
    const Value product =
        matrix_product(build, a->rank() == 1 ? reshaped(build, a, {1, a->size()}) : a,
                       b->rank() == 1 ? reshaped(build, b, {b->size(), 1}) : b, a_transposed, b_transposed);
    Shape shape = product->shape;
    if (a->rank() == 1) shape = without(shape, std::ssize(shape) - 2);
    if (b->rank() == 1) shape.pop_back();
    return reshaped(build, product, shape);
}

void add_matrix_operators(Registry& registry) {
    registry["MatMul"] = {
        [](Operator& op) { op.set(0, general_product(op.build, op.input(0), op.input(1))); }};
    registry["Gemm"] = {gemm};
    registry["GroupedMatMul"] = {grouped_product};
    registry["Einsum"] = {[](Operator& op) {
        op.set(0, Einsum(op.build, op.attribute<std::string>("equation"), op.inputs()).evaluate());
    }};
}

}  // namespace graphlens::runtime
