#include <algorithm>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

/// A stable merge sort along one axis, in which each element finds its own place.
class Sorter {
public:
    Sorter(Builder& build, Value x, int64_t axis, bool descending)
        : build_(build), x_(std::move(x)), axis_(axis), extent_(x_->shape[axis]), descending_(descending) {}

    /// The positions of the elements, in their order.
    Value sort() {
        Value order = sort_runs();
        for (int64_t run = kFirstRun; run < extent_; run *= 2) order = merge_runs(order, run);
        return order;
    }

private:
    static constexpr int64_t kFirstRun = 256;

    /// NaN counts as the largest number.
    Expr precedes(const Index& row, const Expr& first, const Expr& second) const {
        Expr a = load(x_, with(row, axis_, first));
        Expr b = load(x_, with(row, axis_, second));
        if (descending_) std::swap(a, b);
        const auto less = [](const Expr& p, const Expr& q) { return p < q || (is_nan(q) && !is_nan(p)); };
        return less(a, b) || (!less(b, a) && first < second);
    }

    Value place_each(const std::function<std::pair<Expr, Expr>(const Index&)>& place_and_position) {
        Value order = Builder::variable({DataType::i64, x_->shape});
        build_.scatter(order, x_->shape, [&](const Index& i) {
            const auto [place, position] = place_and_position(i);
            return Builder::Update{with(i, axis_, place), position};
        });
        return order;
    }

    Value sort_runs() {
        return place_each([&](const Index& i) {
            const Expr start = i[axis_] / kFirstRun * kFirstRun;
            const Expr ahead = reduce(Op::add, std::min(kFirstRun, extent_), [&](const Expr& k) {
                return cast(start + k < extent_ && precedes(i, start + k, i[axis_]), DataType::i32);
            });
            return std::pair(start + cast(ahead, DataType::i64), i[axis_]);
        });
    }

    Value merge_runs(const Value& order, int64_t run) {
        return place_each([&](const Index& i) {
            const Expr position = load(order, i);
            const Expr pair = i[axis_] / (2 * run) * (2 * run);
            const Expr other = pair + (1 - i[axis_] / run % 2) * run;
            // A binary search for how many of the other run come first.
            Expr ahead = 0;
            for (int64_t step = run; step > 0; step /= 2) {
                const Expr probe = other + ahead + (step - 1);
                const Expr is_ahead = ahead + step <= run && probe < extent_ &&
                                      precedes(i, load(order, with(i, axis_, probe)), position);
                ahead = select(is_ahead, ahead + step, ahead);
            }
            return std::pair(pair + i[axis_] % run + ahead, position);
        });
    }

    Builder& build_;
    Value x_;
    int64_t axis_;
    int64_t extent_;
    bool descending_;
};

void top_k(Operator& op) {
    const Value x = op.input(0);
    const int64_t axis = op.axis(x, -1);
    const int64_t k = op.has(1) ? op.known(1).integer(0) : op.integer("k");
    require(k >= 0 && k <= x->shape[axis], "k is {}, but the axis has {} elements", k, x->shape[axis]);
    op.ignore("sorted");
    const Value positions =
        sliced(op.build, Sorter(op.build, x, axis, op.flag("largest", true)).sort(), axis, 0, k);
    op.set(0, op.build.compute({x->type, positions->shape},
                               [&](const Index& i) { return load(x, with(i, axis, load(positions, i))); }));
    op.set(1, positions);
}

}  // namespace

void add_ordering_operators(Registry& registry) { registry["TopK"] = {top_k, {1}}; }

}  // namespace graphlens::runtime
