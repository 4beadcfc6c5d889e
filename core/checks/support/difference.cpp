#include "core/checks/support/difference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/diff/graph_diff.hpp"
#include "core/model/graph_queries.hpp"
#include "core/support/text.hpp"

namespace graphlens::core::checks {

Difference first_difference(const Trace& trace, GraphId from, GraphId to) {
    const auto name = [&](NodeId node) {
        return fmt::format("node {} ({})", trace.nodes[node].index,
                           describe(trace, trace.operations[trace.nodes[node].operation]));
    };
    const std::vector<NodeDiff> nodes = diff_nodes(trace, from, trace, to);
    const Change* gravest = nullptr;
    NodeId changed;
    for (const NodeDiff& node : nodes) {
        for (const Change& change : node.changes) {
            if (gravest != nullptr && gravest->kind <= change.kind) continue;
            gravest = &change;
            changed = node.nodes.after ? node.nodes.after : node.nodes.before;
        }
    }
    if (gravest == nullptr || gravest->kind > Change::Kind::dependencies) {
        // The driver pairs nodes by the order in which they were made.
        for (const NodeDiff& node : nodes) {
            const uint32_t place = trace.nodes[node.nodes.before].index;
            if (place != trace.nodes[node.nodes.after].index)
                return {fmt::format("{} was node {} before", name(node.nodes.after), place),
                        node.nodes.after};
        }
    }
    if (gravest == nullptr) return {};
    std::string words = name(changed) + " " + gravest->words;
    const size_t before = all_nodes(trace, from).size();
    const size_t after = all_nodes(trace, to).size();
    if (before != after)
        words += fmt::format(", which makes {} in place of {}", count_of(after, "node"), before);
    return {words, changed};
}

}  // namespace graphlens::core::checks
