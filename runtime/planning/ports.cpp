#include "runtime/planning/ports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::runtime {
namespace {

using Symbols = std::map<std::string, int64_t>;

void check_input(const Port& port, const TensorType& type, Symbols& symbols) {
    bool fits = port.element == type.element && (!port.shape || port.shape->size() == type.shape.size());
    for (size_t axis = 0; fits && port.shape && axis < type.shape.size(); ++axis) {
        const auto& [extent, symbol] = (*port.shape)[axis];
        fits = extent < 0 || extent == type.shape[axis];
        if (extent < 0 && !symbol.empty()) symbols.emplace(symbol, type.shape[axis]);
    }
    if (!fits)
        throw InputError("input '{}' must be {}, not {}", printable(port.name), port.text(), type.text());
}

}  // namespace

void check_inputs(const std::vector<Port>& ports, const std::vector<TensorType>& types) {
    if (ports.size() != types.size())
        throw InputError("the model takes {}, not {}", count_of(ports.size(), "input"), types.size());
    Symbols symbols;
    for (size_t i = 0; i < ports.size(); ++i) check_input(ports[i], types[i], symbols);
}

size_t port_named(const std::vector<Port>& ports, const std::string& name) {
    const auto found = std::ranges::find(ports, name, &Port::name);
    if (found != ports.end()) return found - ports.begin();
    std::vector<std::string> names(ports.size());
    std::ranges::transform(ports, names.begin(), [](const Port& port) { return printable(port.name); });
    throw InputError("the model has no input '{}'; its inputs are: {}", printable(name),
                     fmt::join(names, ", "));
}

std::vector<TensorType> choose_input_types(const std::vector<Port>& ports,
                                           const std::map<std::string, Shape>& shapes,
                                           std::vector<std::string>& notes) {
    Symbols symbols;
    for (const auto& [name, shape] : shapes) {
        const Port& port = ports[port_named(ports, name)];
        check_input(port, {port.element, shape}, symbols);
    }
    std::vector<TensorType> types;
    for (const Port& port : ports) {
        Shape& shape = types.emplace_back(TensorType{port.element}).shape;
        if (shapes.contains(port.name)) {
            shape = shapes.at(port.name);
            continue;
        }
        if (!port.shape)
            throw InputError("input '{}' has no shape in the model: give it one", printable(port.name));
        bool assumed = false;
        for (const auto& [extent, symbol] : *port.shape) {
            const bool is_open = extent < 0 && !symbols.contains(symbol);
            shape.push_back(is_open ? 1 : extent < 0 ? symbols[symbol] : extent);
            assumed = assumed || is_open;
        }
        if (assumed) {
            notes.push_back(fmt::format("input '{}' is {}; taking {} (--shape chooses another)",
                                        printable(port.name), port.text(), format_shape(shape)));
        }
    }
    return types;
}

}  // namespace graphlens::runtime
