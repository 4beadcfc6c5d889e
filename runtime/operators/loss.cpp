#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

void negative_log_likelihood(Operator& op, const Value& log_probabilities) {
    const Value labels = op.input(1);
    const DataType type = log_probabilities->type;
    require_shape(labels, without(log_probabilities->shape, normalize_axis(1, log_probabilities->rank())));
    if (op.has(2)) require_shape(op.input(2), {log_probabilities->shape[1]});
    const auto label = [&](const Index& i) { return cast(load(labels, i), DataType::i64); };
    const auto unless_ignored = [&](const Index& i, const Expr& term) {
        return op.has_attribute("ignore_index") ? select(equal(label(i), op.integer("ignore_index")), 0, term)
                                                : term;
    };
    const Formula weight = [&](const Index& i) {
        return unless_ignored(i, op.has(2) ? load(op.input(2), {label(i)}) : cast(1, type));
    };
    const Formula loss = [&](const Index& i) {
        return unless_ignored(i, -load(log_probabilities, inserting(i, 1, label(i))) * weight(i));
    };

    const std::string reduction = op.choice("reduction", {"mean", "sum", "none"});
    if (reduction == "none") {
        op.set(0, op.build.compute({type, labels->shape}, loss));
        return;
    }
    const Expr total = reduce(Op::add, labels->shape, loss);
    op.set(0, op.build.fill({type},
                            reduction == "sum" ? total : total / reduce(Op::add, labels->shape, weight)));
}

void softmax_cross_entropy(Operator& op) {
    const Value scores = op.input(0);
    const int64_t classes = normalize_axis(1, scores->rank());
    const Value log_probabilities = op.build.compute(scores->tensor_type(), [&](const Index& i) {
        return Fiber{scores->shape, {classes}, i}.log_softmax(elements_of(scores));
    });
    negative_log_likelihood(op, log_probabilities);
    op.set(1, log_probabilities);
}

}  // namespace

void add_loss_operators(Registry& registry) {
    registry["NegativeLogLikelihoodLoss"] = {[](Operator& op) { negative_log_likelihood(op, op.input(0)); }};
    registry["SoftmaxCrossEntropyLoss"] = {softmax_cross_entropy};
}

}  // namespace graphlens::runtime
