#include "core/analysis/buffer_history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/checks/support/facts.hpp"
#include "core/checks/support/phrases.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

/// For each freed buffer, the next one that covers its first byte and comes from the same kind of allocator.
std::unordered_map<BufferId, BufferId> find_successors(const Trace& trace) {
    std::unordered_map<BufferId, BufferId> successors;
    std::map<std::tuple<ProcessId, bool, uint64_t>, BufferId> latest;
    for (const BufferId id : trace.buffers.ids()) {
        const Buffer& buffer = trace.buffers[id];
        const std::tuple start(buffer.process, is_block(buffer.kind), buffer.address);
        const std::tuple end(buffer.process, is_block(buffer.kind), buffer.address + buffer.bytes);
        for (auto old = latest.lower_bound(start); old != latest.end() && old->first < end;
             old = latest.erase(old)) {
            if (trace.buffers[old->second].freed) successors[old->second] = id;
        }
        latest[start] = id;
    }
    return successors;
}

}  // namespace

BufferHistories::BufferHistories(const Trace& trace) : trace_(trace), successors_(find_successors(trace)) {
    const auto hold = [&](const Binding& binding, const Executable* executable) {
        if (!binding.operation) return;
        for (const Use& use : trace.operations[binding.operation].uses)
            holders_[use.buffer].push_back({binding, &use, executable});
    };
    for (const NodeId node : trace.nodes.ids()) hold({node, trace.nodes[node].operation}, nullptr);
    for (const Executable& executable : trace.executables) {
        for (const Binding& binding : executable.bindings) hold(binding, &executable);
    }
    for (const checks::StaleUse& stale : checks::find_stale_uses(trace))
        stale_[stale.use.buffer].push_back(stale);
    for (const BufferId id : trace.buffers.ids()) {
        if (holders_.contains(id) || stale_.contains(id)) in_graphs_.push_back(id);
    }
}

std::vector<BufferEvent> BufferHistories::of(BufferId id) const {
    const Buffer& buffer = trace_.buffers[id];
    std::vector<BufferEvent> events;
    if (buffer.allocated)
        events.push_back({{"allocation", checks::buffer_name(buffer) + " allocated here", buffer.allocated}});
    if (const auto holders = holders_.find(id); holders != holders_.end()) {
        for (const Holder& holder : holders->second) {
            if (holder.executable != nullptr && !holder.binding.patch) continue;
            BufferEvent& event = events.emplace_back(
                BufferEvent{checks::node_evidence(trace_, holder.binding, holder.use), holder.binding.node});
            event.evidence.label += " of " + checks::graph_name(trace_, trace_.nodes[event.node].graph);
        }
        add_launches(id, events);
    }
    add_end(id, events);
    std::ranges::stable_sort(events, {}, [](const BufferEvent& event) { return event.evidence.call.order; });
    return events;
}

void BufferHistories::add_launches(BufferId id, std::vector<BufferEvent>& events) const {
    std::map<const Executable*, std::vector<std::pair<Order, Order>>> held;
    for (const Holder& holder : holders_.at(id)) {
        if (holder.executable != nullptr)
            held[holder.executable].emplace_back(holder.binding.from, holder.binding.until);
    }
    const auto stale = stale_.find(id);
    for (auto& [executable, stretches] : held) {
        // The launches from the first stale one on are an event of their own.
        Order sound_until = kNever;
        for (size_t i = 0; stale != stale_.end() && i < stale->second.size(); ++i) {
            const Launch& launch = trace_.launches[stale->second[i].launch];
            if (&trace_.executables[launch.executable] == executable) sound_until = launch.call.order;
        }
        std::ranges::sort(stretches);
        BufferEvent event;
        Order counted_until = 0;
        for (const auto& [from, until] : stretches) {
            const auto launches = checks::launches_between(trace_, *executable, std::max(from, counted_until),
                                                           std::min(until, sound_until));
            counted_until = std::max(counted_until, until);
            if (!event.launch && !launches.empty()) event.launch = launches[0];
            event.launches += launches.size();
        }
        if (!event.launch) continue;
        event.evidence = checks::launch_evidence(trace_, event.launch, event.launches);
        event.evidence.label.insert(0, checks::graph_name(trace_, trace_.launches[event.launch].graph) + " ");
        events.push_back(std::move(event));
    }
}

void BufferHistories::add_end(BufferId id, std::vector<BufferEvent>& events) const {
    const Buffer& buffer = trace_.buffers[id];
    if (buffer.freed) events.push_back({{"free", "freed here", buffer.freed}});
    for (const Call& release : buffer.releases) events.push_back({{"free", "freed here", release}});
    if (const auto next = successors_.find(id); next != successors_.end()) {
        const Buffer& successor = trace_.buffers[next->second];
        events.push_back(
            {.evidence = {"reuse",
                          "its address was handed out again here, for " + format_bytes(successor.bytes),
                          successor.allocated},
             .successor = next->second});
    }
    const auto stale = stale_.find(id);
    if (stale == stale_.end()) return;
    for (const checks::StaleUse& use : stale->second) {
        const Launch& launch = trace_.launches[use.launch];
        const std::string label =
            fmt::format("{} still held its address in {}, from here on",
                        checks::graph_name(trace_, launch.graph), count_of(use.launches, "launch"));
        events.push_back({{"stale-use", label, launch.call}, use.binding->node, use.launch, use.launches});
    }
}

}  // namespace graphlens::core
