#include "core/diff/graph_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

using Kind = Change::Kind;
using Changes = std::vector<Change>;
constexpr uint32_t kWordBytes = 8;

std::string extent_words(const std::array<uint32_t, 3>& extent) {
    return fmt::format("{}×{}×{}", extent[0], extent[1], extent[2]);
}

/// Where Linux and the driver put heaps, stacks and mappings.
bool looks_like_address(uint64_t word) { return word >= uint64_t{1} << 32U && word < uint64_t{1} << 48U; }

BufferId buffer_at(const Operation& operation, uint64_t address) {
    const auto use = std::ranges::find(operation.uses, address, &Use::address);
    return use != operation.uses.end() ? use->buffer : BufferId{};
}

using Inputs = std::unordered_map<NodeId, std::vector<std::pair<NodeId, bool>>>;

void add_inputs(const Trace& trace, GraphId graph, Inputs& inputs) {
    for (const Edge& edge : trace.graphs[graph].edges)
        inputs[edge.to].emplace_back(edge.from, edge.programmatic);
    for (const NodeId node : trace.graphs[graph].nodes) {
        for (const GraphId body : trace.nodes[node].bodies) add_inputs(trace, body, inputs);
    }
}

class Comparison {
public:
    Comparison(const Trace& before, GraphId old_graph, const Trace& after, GraphId new_graph)
        : before_(before),
          after_(after),
          matches_(match_nodes(before, old_graph, after, new_graph)),
          same_addresses_(&before == &after && process_of(before, before.graphs[old_graph].origin) ==
                                                   process_of(after, after.graphs[new_graph].origin)),
          same_origin_(before.origin == after.origin) {
        add_inputs(before, old_graph, old_inputs_);
        add_inputs(after, new_graph, new_inputs_);
        for (const Match<NodeId>& match : matches_) {
            if (match.before) after_of_[match.before] = match.after;
            if (match.after) before_of_[match.after] = match.before;
        }
    }

    std::vector<NodeDiff> run() {
        std::vector<NodeDiff> nodes;
        for (const Match<NodeId>& match : matches_) {
            Changes& changes = nodes.emplace_back(NodeDiff{match}).changes;
            if (!match.both()) {
                changes.push_back(match.after ? Change{Kind::added, "is new"}
                                              : Change{Kind::removed, "is gone"});
                continue;
            }
            compare_operations(before_.operations[before_.nodes[match.before].operation],
                               after_.operations[after_.nodes[match.after].operation], changes);
            compare_inputs(match, changes);
        }
        return nodes;
    }

private:
    void compare_operations(const Operation& old, const Operation& fresh, Changes& changes) {
        const std::string& old_name = old.kernel ? before_.kernels[old.kernel].name : old.detail;
        if (old_name != (fresh.kernel ? after_.kernels[fresh.kernel].name : fresh.detail)) {
            const std::string words = describe(before_, old);
            changes.push_back({Kind::kernel, "takes the place of " +
                                                 (words == describe(after_, fresh) ? old_name : words)});
            return;
        }
        // A plain DOT dump has no sizes.
        const auto size = [&](const char* verb, const auto& was, const auto& is, auto words) {
            const std::remove_cvref_t<decltype(was)> none{};
            if (was != is && was != none && is != none)
                changes.push_back({Kind::size, fmt::format("{} {}, not {}", verb, words(is), words(was))});
        };
        size("has a grid of", old.grid, fresh.grid, extent_words);
        size("has blocks of", old.block, fresh.block, extent_words);
        size("covers", old.bytes, fresh.bytes, format_bytes);
        if (!same_origin_) return;
        if (old.shared_bytes != fresh.shared_bytes && old.grid[0] != 0 && fresh.grid[0] != 0) {
            changes.push_back(
                {Kind::size, fmt::format("has {} of shared memory, not {}", format_bytes(fresh.shared_bytes),
                                         format_bytes(old.shared_bytes))});
        }
        compare_arguments(old, fresh, changes);
        compare_addresses(old, old.source, fresh, fresh.source, [] { return "its source"; }, changes);
        compare_addresses(
            old, old.destination, fresh, fresh.destination, [] { return "its destination"; }, changes);
    }

    void compare_arguments(const Operation& old, const Operation& fresh, Changes& changes) {
        for (const Parameter& slot : slots_of(after_, fresh)) {
            // An empty struct takes one byte, which holds anything.
            if (slot.size == 1 && slot.type == ParameterType::aggregate) continue;
            const size_t end =
                std::min({size_t{slot.offset} + slot.size, old.arguments.size(), fresh.arguments.size()});
            const bool opaque = slot.type == ParameterType::aggregate || slot.size > kWordBytes;
            bool told = false;
            for (size_t at = slot.offset, bytes = 0; at < end; at += bytes) {
                bytes = std::min(end - at, kWordBytes - at % kWordBytes);
                const uint64_t was = argument_at(old, at, bytes);
                const uint64_t is = argument_at(fresh, at, bytes);
                const auto name = [&] {
                    return checks::argument_name(after_, fresh, static_cast<uint32_t>(at));
                };
                if (is_address(slot, old, was, fresh, is)) {
                    // A struct's padding can hold a stale pointer, which differs from run to run.
                    if (same_addresses_ || !opaque) compare_addresses(old, was, fresh, is, name, changes);
                } else if (was != is && !opaque) {
                    changes.push_back(
                        {Kind::argument, fmt::format("has another value in {}: {}, not {}", name(),
                                                     value_text(is, slot), value_text(was, slot))});
                } else if (was != is && !told) {
                    changes.push_back({Kind::opaque, "has another value in " + name()});
                    told = true;
                }
            }
        }
    }

    static bool is_address(const Parameter& slot, const Operation& old, uint64_t was, const Operation& fresh,
                           uint64_t is) {
        if (slot.type == ParameterType::floating) return false;
        if (buffer_at(old, was) && buffer_at(fresh, is)) return true;
        return slot.type != ParameterType::aggregate && looks_like_address(was) && looks_like_address(is);
    }

    template <class Name>
    void compare_addresses(const Operation& old, uint64_t was, const Operation& fresh, uint64_t is, Name name,
                           Changes& changes) {
        if (was == 0 || is == 0) return;
        const auto add = [&](const std::string& how) {
            changes.push_back({Kind::address, fmt::format("has another address in {}: {}", name(), how)});
        };
        if (same_addresses_) {
            if (was != is) add(fmt::format("{:#x}, not {:#x}", is, was));
            return;
        }
        const BufferId old_id = buffer_at(old, was);
        const BufferId new_id = buffer_at(fresh, is);
        if (static_cast<bool>(old_id) != static_cast<bool>(new_id)) return;
        const uint64_t old_key = old_id ? old_id.index : was;
        const uint64_t new_key = new_id ? new_id.index : is;
        const bool kept = new_keys_.try_emplace(old_key, new_key).first->second == new_key;
        if (old_keys_.try_emplace(new_key, old_key).first->second != old_key || !kept) {
            add("it shares its buffer with other nodes than before");
            return;
        }
        // The extent of followed host memory is not that of an allocation.
        if (!old_id || before_.buffers[old_id].kind >= MemoryKind::pageable) return;
        const Buffer& old_buffer = before_.buffers[old_id];
        const Buffer& new_buffer = after_.buffers[new_id];
        if (old_buffer.bytes != new_buffer.bytes) {
            add(fmt::format("a buffer of {}, not {}", format_bytes(new_buffer.bytes),
                            format_bytes(old_buffer.bytes)));
        } else if (was - old_buffer.address != is - new_buffer.address) {
            add(fmt::format("offset {} of its buffer, not {}", is - new_buffer.address,
                            was - old_buffer.address));
        }
    }

    /// An edge at a node that was added or removed is part of that change.
    void compare_inputs(const Match<NodeId>& match, Changes& changes) {
        std::vector<std::pair<NodeId, bool>> old = old_inputs_[match.before];
        std::vector<std::pair<NodeId, bool>> fresh = new_inputs_[match.after];
        for (auto& [node, programmatic] : old) node = after_of_[node];
        const bool spliced =
            std::erase_if(old, [](const auto& input) { return !input.first; }) +
                std::erase_if(fresh, [&](const auto& input) { return !before_of_[input.first]; }) >
            0;
        if (spliced) return;
        std::ranges::sort(old);
        std::ranges::sort(fresh);
        const auto add = [&](const char* verb, NodeId other) {
            changes.push_back(
                {Kind::dependencies, fmt::format("{} node {}", verb, after_.nodes[other].index)});
        };
        using Input = std::pair<NodeId, bool>;
        for (const auto& [node, programmatic] : fresh) {
            const auto was = std::ranges::lower_bound(old, node, {}, &Input::first);
            if (was == old.end() || was->first != node) {
                add("now waits for", node);
            } else if (same_origin_ && was->second != programmatic) {
                add(programmatic ? "now has a programmatic edge from" : "now has an ordinary edge from",
                    node);
            }
        }
        for (const auto& [node, programmatic] : old) {
            if (!std::ranges::binary_search(fresh, node, {}, &Input::first)) add("no longer waits for", node);
        }
    }

    const Trace& before_;
    const Trace& after_;
    std::vector<Match<NodeId>> matches_;
    bool same_addresses_;
    bool same_origin_;
    Inputs old_inputs_;
    Inputs new_inputs_;
    std::unordered_map<NodeId, NodeId> after_of_;
    std::unordered_map<NodeId, NodeId> before_of_;
    /// Which buffer, or bare address, of one graph stands for which of the other.
    std::unordered_map<uint64_t, uint64_t> new_keys_;
    std::unordered_map<uint64_t, uint64_t> old_keys_;
};

}  // namespace

std::string_view change_name(Change::Kind kind) {
    constexpr std::array<std::string_view, 8> kNames = {"added", "removed",  "kernel",  "dependencies",
                                                        "size",  "argument", "address", "opaque"};
    return kNames.at(static_cast<size_t>(kind));
}

std::vector<NodeDiff> diff_nodes(const Trace& before_trace, GraphId before, const Trace& after_trace,
                                 GraphId after) {
    return Comparison(before_trace, before, after_trace, after).run();
}

}  // namespace graphlens::core
