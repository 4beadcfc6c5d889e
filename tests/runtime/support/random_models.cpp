#include "tests/runtime/support/random_models.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <utility>

#include "tests/runtime/support/models.hpp"

namespace graphlens::runtime {
namespace {

using Attributes = decltype(Node::attributes);

/// Every value has four axes.
class Generator {
public:
    Generator(uint64_t seed, int64_t most_elements) : random_(seed), most_elements_(most_elements) {
        Shape shape{1 + below(2), extent(), extent(), extent()};
        while (element_count(shape) > most_elements) {
            int64_t& halved = shape[1 + below(3)];
            halved = divide_up(halved, 2);
        }
        model.definition.graph.inputs = {port("x", shape)};
        model.inputs = {seeded_tensor({DataType::f32, shape}, seed)};
        values_.emplace_back("x", shape);
    }

    void add_operator(const std::string& custom_type) {
        const auto [x, shape] =
            values_[values_.size() - 1 - below(std::min<int64_t>(std::ssize(values_), 3))];
        const int64_t axis = 1 + below(3);
        Shape changed = shape;
        changed[axis] = 1;
        switch (below(11)) {
            case 0: add(one_of({"Relu", "Tanh", "Sigmoid", "Erf"}), {x}, shape); break;
            case 1: add(one_of({"Add", "Sub"}), {x, constant(changed, 1)}, shape); break;
            case 2: add(one_of({"ReduceMean", "ReduceMax"}), {x, integers({axis})}, changed); break;
            case 3: add("Softmax", {x}, shape, {{"axis", axis}}); break;
            case 4:
                add("Transpose", {x}, {shape[0], shape[3], shape[1], shape[2]},
                    {{"perm", Shape{0, 3, 1, 2}}});
                break;
            case 5: multiply(x, shape); break;
            case 6: convolve(x, shape); break;
            case 7:
                changed[axis] = divide_up(shape[axis], 2);
                add("Slice", {x, integers({shape[axis] / 2}), integers({shape[axis]}), integers({axis})},
                    changed);
                break;
            case 8: add(custom_type.empty() ? "Neg" : custom_type, {x}, shape); break;
            default: join(x, shape, axis);
        }
    }

    void choose_outputs() {
        for (size_t i = values_.size() - 1; i > 0; --i)
            if (!read_.contains(values_[i].first) || below(10) == 0)
                model.definition.graph.outputs.push_back(values_[i].first);
    }

    RandomModel model;

private:
    int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
    int64_t extent() { return Shape{3, 8, 16, 21, 32, 40, 64, 96}[below(8)]; }
    std::string one_of(const std::vector<std::string>& types) { return types[below(std::ssize(types))]; }

    std::string initializer(Tensor tensor) {
        auto& initializers = model.definition.graph.initializers;
        return initializers.emplace("c" + std::to_string(initializers.size()), std::move(tensor))
            .first->first;
    }
    std::string integers(const Shape& list) {
        return initializer(Tensor::of_integers({DataType::i64, {std::ssize(list)}}, list));
    }
    std::string constant(const Shape& shape, int64_t terms) {
        std::vector<double> elements = seeded_tensor({DataType::f32, shape}, random_()).reals();
        for (double& element : elements) element /= std::sqrt(terms);
        return initializer(Tensor::of_reals({DataType::f32, shape}, elements));
    }

    void add(const std::string& type, const std::vector<std::string>& inputs, const Shape& shape,
             const Attributes& attributes = {}) {
        if (element_count(shape) > 2 * most_elements_) return;
        values_.emplace_back("v" + std::to_string(values_.size()), shape);
        model.definition.graph.nodes.push_back({type, inputs, {values_.back().first}, attributes});
        read_.insert(inputs.begin(), inputs.end());
    }

    void multiply(const std::string& x, Shape shape) {
        const int64_t depth = std::exchange(shape[3], extent());
        add("MatMul", {x, constant({depth, shape[3]}, depth)}, shape);
    }

    void convolve(const std::string& x, const Shape& shape) {
        const int64_t groups = below(3) == 0 ? shape[1] : 1;
        const int64_t filters = groups > 1 ? groups : extent();
        const int64_t reach = below(2);
        const int64_t stride = 1 + below(2);
        const Shape weights{filters, shape[1] / groups, 2 * reach + 1, 2 * reach + 1};
        add("Conv", {x, constant(weights, element_count(weights) / filters), constant({filters}, 1)},
            {shape[0], filters, divide_up(shape[2], stride), divide_up(shape[3], stride)},
            {{"group", groups}, {"pads", Shape(4, reach)}, {"strides", Shape(2, stride)}});
    }

    void join(const std::string& x, Shape shape, int64_t axis) {
        const std::string other =
            std::ranges::find(values_, shape, &std::pair<std::string, Shape>::second)->first;
        if (below(3) > 0) {
            add(one_of({"Add", "Max"}), {x, other}, shape);
            return;
        }
        shape[axis] *= 2;
        add("Concat", {x, other}, shape, {{"axis", axis}});
    }

    std::mt19937_64 random_;
    int64_t most_elements_;
    std::vector<std::pair<std::string, Shape>> values_;
    std::set<std::string> read_;
};

}  // namespace

RandomModel random_model(uint64_t seed, int64_t most_elements, const std::string& custom_type) {
    Generator generator(seed, most_elements);
    for (int i = 0; i < 24; ++i) generator.add_operator(custom_type);
    generator.choose_outputs();
    return std::move(generator.model);
}

}  // namespace graphlens::runtime
