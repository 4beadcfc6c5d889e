#pragma once

#include <gmock/gmock.h>

#include "core/support/error.hpp"
#include "runtime/onnx/graph.hpp"

/// Small models, built in memory.
namespace graphlens::runtime {

/// A negative extent is left to the caller.
inline Port port(std::string name, const Shape& shape, DataType element = DataType::f32) {
    Port result{std::move(name), element, std::vector<Port::Dimension>()};
    for (const int64_t extent : shape) result.shape->push_back({extent});
    return result;
}

/// From the input "x" to the output "y".
inline ModelDefinition model_of(const Shape& input, std::vector<Node> nodes,
                                std::map<std::string, Tensor> initializers = {}) {
    return {{{port("x", input)}, {"y"}, std::move(nodes), std::move(initializers)}};
}

inline Tensor floats(const std::vector<double>& elements) {
    return Tensor::of_reals({DataType::f32, {std::ssize(elements)}}, elements);
}

/// Runs `nodes`, which go from "a" to "b", `count` times on "x".
inline ModelDefinition loop_of(int64_t count, const Shape& input, std::vector<Node> nodes) {
    const auto body =
        std::make_shared<const Graph>(Graph{{{"i"}, {"go"}, {"a"}}, {"go", "b"}, std::move(nodes)});
    return model_of(input, {{"Loop", {"count", "", "x"}, {"y"}, {{"body", body}}}},
                    {{"count", Tensor::of_integers({DataType::i64}, {count})}});
}

/// Three products, with a normalization after the first that is also added to the last.
inline ModelDefinition normalizing_layer(int64_t width) {
    const auto seeded = [](const Shape& shape, uint64_t seed) {
        return seeded_tensor({DataType::f32, shape}, seed);
    };
    return model_of({-1, width},
                    {{"MatMul", {"x", "w0"}, {"p"}},
                     {"LayerNormalization", {"p", "gain", "shift"}, {"n"}, {{"epsilon", 1e-12}}},
                     {"MatMul", {"n", "w1"}, {"h"}},
                     {"Mul", {"h", "small"}, {"s"}},
                     {"MatMul", {"s", "w2"}, {"o"}},
                     {"Add", {"o", "n"}, {"y"}}},
                    {{"w0", seeded({width, width}, 2)},
                     {"gain", seeded({width}, 3)},
                     {"shift", seeded({width}, 4)},
                     {"w1", seeded({width, 3 * width}, 5)},
                     {"small", floats({0.001})},
                     {"w2", seeded({3 * width, width}, 6)}});
}

/// Looks three tokens up in a table, and scores them against the same table.
inline ModelDefinition tied_embedding() {
    return {{{port("x", {3}, DataType::i64)},
             {"y"},
             {{"Gather", {"table", "x"}, {"e"}}, {"Gemm", {"e", "table"}, {"y"}, {{"transB", int64_t{1}}}}},
             {{"table", seeded_tensor({DataType::f32, {4099, 136}}, 0)}}}};
}

/// The message of the InputError that `action` throws.
inline std::string refusal_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(it was accepted)";
}

}  // namespace graphlens::runtime
