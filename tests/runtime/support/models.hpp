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
