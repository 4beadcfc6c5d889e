#include "core/checks/support/pointer_tables.hpp"

#include <algorithm>

#include "core/checks/support/access.hpp"
#include "core/checks/support/facts.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core::checks {

PointerTables::PointerTables(const Trace& trace) : trace_(trace) {
    if (std::ranges::all_of(trace.host_samples,
                            [](const HostSample& sample) { return sample.pointers.empty(); }))
        return;
    for (const HostSample& sample : trace.host_samples) {
        std::vector<Version>& versions =
            on_host_[{process_of(trace, sample.call), sample.address, sample.bytes}];
        if (!versions.empty()) versions.back().until = sample.call.order;
        versions.push_back({&sample});
    }
    follow_uploads();
}

// A table on the device is known from its upload until anything may have written to it.
void PointerTables::follow_uploads() {
    for (const Work& work : trace_.work) {
        const Operation& operation = trace_.operations[work.operation];
        for (const Use& use : operation.uses) {
            const auto table = on_device_.find(use.buffer);
            if (table != on_device_.end() && access_of(trace_, operation, use) == Access::writes) {
                table->second.back().until = std::min(table->second.back().until, work.call.order);
            }
            if (use.role != Use::Role::destination) continue;
            constexpr Order kRecordsOfOneCall = 64;
            for (const HostSample& sample : rows_between(
                     trace_.host_samples, work.call.order - std::min(work.call.order, kRecordsOfOneCall),
                     work.call.order)) {
                const bool own = sample.call.thread == work.call.thread &&
                                 sample.call.start == work.call.start && sample.address == operation.source;
                if (own && !sample.pointers.empty()) on_device_[use.buffer].push_back({&sample});
            }
        }
    }
    for (const Node& node : trace_.nodes) {
        const Operation& operation = trace_.operations[node.operation];
        for (const Use& use : operation.uses) {
            if (on_device_.contains(use.buffer) && access_of(trace_, operation, use) == Access::writes)
                on_device_.erase(use.buffer);
        }
    }
}

std::vector<HeldAddress> PointerTables::reached_by(const Binding& binding) const {
    std::vector<HeldAddress> held;
    const auto add = [&](const std::vector<Version>& versions) {
        for (auto next = std::ranges::upper_bound(versions, binding.from, {}, &Version::until);
             next != versions.end(); ++next) {
            if (next->sample->call.order > binding.until) break;
            for (const Use& entry : next->sample->pointers) {
                held.push_back({entry, std::max(binding.from, next->sample->call.order),
                                std::min(binding.until, next->until)});
            }
        }
    };
    if (on_host_.empty()) return held;
    const Operation& operation = trace_.operations[binding.operation];
    const auto uploaded = on_host_.find(
        {process_of(trace_, trace_.nodes[binding.node].origin), operation.source, operation.bytes});
    if (uploaded != on_host_.end()) add(uploaded->second);
    for (const Use& use : operation.uses) {
        const auto table = on_device_.find(use.buffer);
        if (operation.kind == NodeKind::kernel && table != on_device_.end()) add(table->second);
    }
    return held;
}

}  // namespace graphlens::core::checks
