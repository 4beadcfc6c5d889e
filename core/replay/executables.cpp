#include "core/replay/executables.hpp"

#include <utility>

#include "core/model/graph_queries.hpp"

namespace graphlens::core::replay {

void Executables::instantiate(const Call& call, const format::Instantiated& made) {
    const GraphId graph = graphs_.use(made.graph());
    Live live{trace_.executables.add({graph, call}), graph};
    std::vector<Binding>& bindings = trace_.executables[live.id].bindings;
    for (const NodeId node : all_nodes(trace_, graph)) {
        live.positions[graphs_.handle_of(node)] = bindings.size();
        live.slots.push_back({node, trace_.nodes[node].operation, bindings.size()});
        bindings.push_back({.node = node, .operation = trace_.nodes[node].operation, .from = call.order});
    }
    live_[made.executable()] = std::move(live);
}

void Executables::update(const Call& call, const format::Updated& updated) {
    Live* live = find(updated.executable());
    if (live == nullptr) return;
    const GraphId graph = graphs_.use(updated.graph());
    const NodeId culprit = graphs_.row_of(updated.culprit());
    const bool in_graph = culprit && top_graph(trace_, trace_.nodes[culprit].graph) == graph;
    trace_.updates.push_back(
        {call, live->id, live->graph, graph, updated.result(), in_graph ? culprit : NodeId{}});
    const std::vector<NodeId> nodes = all_nodes(trace_, graph);
    if (updated.result() != 0 || nodes.size() != live->slots.size()) return;
    live->graph = graph;
    for (size_t i = 0; i < nodes.size(); ++i) {
        live->slots[i].node = nodes[i];
        live->slots[i].operation = trace_.nodes[nodes[i]].operation;
        rebind(*live, live->slots[i], call, {});
    }
}

void Executables::patch(const Call& call, const format::NodePatched& patched, OperationId operation) {
    Live* live = find(patched.executable());
    if (Slot* slot = find_slot(live, patched.node())) {
        slot->operation = operation;
        rebind(*live, *slot, call, call);
    }
}

void Executables::patch(const Call& call, const format::ChildPatched& patched) {
    Live* live = find(patched.executable());
    const Slot* owner = find_slot(live, patched.node());
    if (owner == nullptr) return;
    auto position = static_cast<size_t>(owner - live->slots.data());
    for (const NodeId node : all_nodes(trace_, graphs_.use(patched.graph()))) {
        if (++position >= live->slots.size()) break;
        live->slots[position].operation = trace_.nodes[node].operation;
        rebind(*live, live->slots[position], call, call);
    }
}

void Executables::enable(const Call& call, const format::NodeEnabled& enabled) {
    Live* live = find(enabled.executable());
    if (Slot* slot = find_slot(live, enabled.node()); slot != nullptr && slot->enabled != enabled.enabled()) {
        slot->enabled = enabled.enabled();
        rebind(*live, *slot, call, trace_.executables[live->id].bindings[slot->binding].patch);
    }
}

void Executables::destroy(const Call& call, uint64_t handle) {
    const Live* live = find(handle);
    // Another thread may have been given the handle before this call was recorded.
    if (live == nullptr || trace_.executables[live->id].instantiated.end > call.start) return;
    trace_.executables[live->id].destroyed = call;
    live_.erase(handle);
}

LaunchId Executables::begin_launch(const Call& call, uint64_t handle, StreamId stream) {
    const Live* live = find(handle);
    return launching_[call.thread] =
               live != nullptr ? trace_.launches.add({call, live->id, live->graph, stream}) : LaunchId{};
}

void Executables::end_launch(const Call& call, bool submitted) {
    const LaunchId id = std::exchange(launching_[call.thread], {});
    if (!id) return;
    trace_.launches[id].call.end = std::max(call.end, trace_.launches[id].call.start);
    if (!submitted) trace_.launches[id].executable = {};
}

Executables::Live* Executables::find(uint64_t handle) {
    const auto found = live_.find(handle);
    return found != live_.end() ? &found->second : nullptr;
}

Executables::Slot* Executables::find_slot(Live* live, uint64_t node) {
    if (live == nullptr) return nullptr;
    const auto position = live->positions.find(node);
    return position != live->positions.end() ? &live->slots[position->second] : nullptr;
}

void Executables::rebind(const Live& live, Slot& slot, const Call& call, const Call& patch) {
    const Binding next{slot.node, slot.enabled ? slot.operation : OperationId{}, patch, call.order};
    std::vector<Binding>& bindings = trace_.executables[live.id].bindings;
    bindings[slot.binding].until = call.order;
    slot.binding = bindings.size();
    bindings.push_back(next);
}

}  // namespace graphlens::core::replay
