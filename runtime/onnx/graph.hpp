#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/tensor/tensor.hpp"

/// An ONNX model as plain structs. Import fills them from a file; a program may fill them itself.
namespace graphlens::runtime {

struct Graph;

using Attribute = std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<double>,
                               std::vector<std::string>, Tensor, std::shared_ptr<const Graph>>;

struct Node {
    std::string type;                 ///< Outside ONNX's own domain it is qualified: "com.example.Blur".
    std::vector<std::string> inputs;  ///< An empty name leaves out an optional input or output.
    std::vector<std::string> outputs;
    std::map<std::string, Attribute, std::less<>> attributes;
    std::string name;

    /// Its name or, without one, that of its first output.
    const std::string& shown_name() const { return name.empty() && !outputs.empty() ? outputs[0] : name; }
    /// "conv1 (Conv)".
    std::string label() const;
};

/// An input of a graph.
struct Port {
    struct Dimension {
        int64_t extent = -1;  ///< Negative when the caller chooses it.
        std::string symbol;
    };
    std::string name;
    DataType element = DataType::f32;
    std::optional<std::vector<Dimension>> shape;

    /// "int64 1xsequence".
    std::string text() const;
};

struct Graph {
    std::vector<Port> inputs;
    std::vector<std::string> outputs;
    std::vector<Node> nodes;  ///< Each after those whose outputs it reads.
    std::map<std::string, Tensor> initializers;
};

struct ModelDefinition {
    Graph graph;
    int64_t opset = 23;
};

inline constexpr size_t kMaxNodes = 250'000;
inline constexpr size_t kMaxNesting = 16;

}  // namespace graphlens::runtime
