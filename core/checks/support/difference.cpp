#include "core/checks/support/difference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "core/support/text.hpp"

namespace graphlens::core::checks {
namespace {

std::string extent_words(const std::array<uint32_t, 3>& extent) {
    return fmt::format("{}×{}×{}", extent[0], extent[1], extent[2]);
}

std::string changed_parameter(const Trace& trace, const Operation& before, const Operation& after) {
    if (before.grid != after.grid)
        return fmt::format("has a grid of {}, not {}", extent_words(after.grid), extent_words(before.grid));
    if (before.block != after.block)
        return fmt::format("has blocks of {}, not {}", extent_words(after.block), extent_words(before.block));
    if (before.bytes != after.bytes)
        return fmt::format("covers {}, not {}", format_bytes(after.bytes), format_bytes(before.bytes));
    for (const Parameter& slot : slots_of(trace, after)) {
        // An empty struct takes one byte, which holds anything.
        if (slot.size == 1 && slot.type == ParameterType::aggregate) continue;
        for (size_t at = slot.offset;
             at < std::min<size_t>(size_t{slot.offset} + slot.size, after.arguments.size()); ++at) {
            if (argument_at(before, at, 1) != argument_at(after, at, 1))
                return "has another value in " + argument_name(trace, after, static_cast<uint32_t>(at));
        }
    }
    return before.source != after.source || before.destination != after.destination ? "has another address"
                                                                                    : "";
}

}  // namespace

Difference first_difference(const Trace& trace, GraphId from, GraphId to) {
    const std::vector<NodeId> before = all_nodes(trace, from);
    const std::vector<NodeId> after = all_nodes(trace, to);
    const auto operation = [&](NodeId node) -> const Operation& {
        return trace.operations[trace.nodes[node].operation];
    };
    const auto name = [&](NodeId node) {
        return fmt::format("node {} ({})", trace.nodes[node].index, describe(trace, operation(node)));
    };
    const auto identity = [&](NodeId node) {
        const Operation& own = operation(node);
        return std::tuple(own.kind, own.kernel ? std::string_view(trace.kernels[own.kernel].symbol)
                                               : std::string_view(own.detail));
    };
    const auto [old_node, new_node] = std::ranges::mismatch(before, after, {}, identity, identity);
    const std::string counts =
        fmt::format(", which makes {} in place of {}", count_of(after.size(), "node"), before.size());
    if (after.size() > before.size()) return {name(*new_node) + " is new" + counts, *new_node};
    if (after.size() < before.size()) return {name(*old_node) + " is gone" + counts, *old_node};
    if (new_node != after.end())
        return {
            fmt::format("{} takes the place of {}", name(*new_node), describe(trace, operation(*old_node))),
            *new_node};
    if (count_edges(trace, from) != count_edges(trace, to)) {
        return {fmt::format("it has {} in place of {}", count_of(count_edges(trace, to), "edge"),
                            count_edges(trace, from)),
                {}};
    }
    for (size_t i = 0; i < after.size(); ++i) {
        const std::string change = changed_parameter(trace, operation(before[i]), operation(after[i]));
        if (!change.empty()) return {name(after[i]) + " " + change, after[i]};
    }
    return {};
}

}  // namespace graphlens::core::checks
