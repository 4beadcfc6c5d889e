#include "runtime/onnx/graph.hpp"

#include <fmt/format.h>

#include "core/support/text.hpp"

namespace graphlens::runtime {

std::string Node::label() const { return printable(fmt::format("{} ({})", shown_name(), type)); }

std::string Port::text() const {
    if (!shape) return fmt::format("{} of any shape", name_of(element));
    std::vector<std::string> dimensions;
    for (const auto& [extent, symbol] : *shape)
        dimensions.push_back(extent >= 0 ? std::to_string(extent) : symbol.empty() ? "?" : printable(symbol));
    if (dimensions.empty()) dimensions.emplace_back("scalar");
    return fmt::format("{} {}", name_of(element), fmt::join(dimensions, "x"));
}

}  // namespace graphlens::runtime
