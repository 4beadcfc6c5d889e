#include "core/checks/support/ordering.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core::checks {
namespace {

/// For each stream, the latest of its launches that is known to be over.
using Clock = std::map<StreamId, LaunchId>;

class ProcessOrder {
public:
    ProcessOrder(const Trace& trace, Unordered& found) : trace_(trace), found_(found) {}

    void launch(LaunchId id) {
        const Launch& launch = trace_.launches[id];
        Clock& clock = enter(launch.stream);
        merge(clock, executables_[launch.executable]);  // CUDA orders the launches of one executable.
        const EventNodes& events = event_nodes(launch.graph);
        for (const uint64_t event : events.waits) merge(clock, events_[event]);
        for_each_unordered(clock, [&](LaunchId earlier) {
            if (graph_pairs_.insert(std::minmax(trace_.launches[earlier].graph, launch.graph)).second)
                found_.launches.push_back({earlier, id});
        });
        std::vector<LaunchId>& pending = in_flight_[launch.stream];
        std::erase_if(pending,
                      [&](LaunchId other) { return trace_.launches[other].executable == launch.executable; });
        if (pending.size() == kMostRemembered) pending.erase(pending.begin());
        pending.push_back(id);
        clock[launch.stream] = id;
        executables_[launch.executable] = clock;
        for (const uint64_t event : events.records) events_[event] = clock;
        leave(launch.stream);
    }

    void work(WorkId id) {
        const Work& work = trace_.work[id];
        const Clock& clock = enter(work.stream);
        if (const uint64_t destination = trace_.operations[work.operation].destination; destination != 0) {
            for_each_unordered(clock, [&](LaunchId earlier) {
                const Launch& launch = trace_.launches[earlier];
                if (launch.call.thread != work.call.thread &&
                    writes_.emplace(launch.graph, destination).second)
                    found_.writes.push_back({earlier, id});
            });
        }
        leave(work.stream);
    }

    void sync(const Sync& sync) {
        switch (sync.kind) {
            case SyncKind::record_event: events_[sync.event] = enter(sync.stream); break;
            case SyncKind::stream_waits_for_event: merge(enter(sync.stream), events_[sync.event]); break;
            case SyncKind::stream_waits_for_value:  // It may be waiting for anything.
                for (const auto& [stream, pending] : in_flight_)
                    streams_[sync.stream][stream] = pending.back();
                break;
            case SyncKind::host_waits_for_stream: complete(enter(sync.stream)); break;
            case SyncKind::host_waits_for_event: complete(events_[sync.event]); break;
            case SyncKind::host_waits_for_all: in_flight_.clear(); break;
        }
        if (sync.stream) leave(sync.stream);
    }

private:
    static constexpr size_t kMostRemembered = 64;

    struct EventNodes {
        std::vector<uint64_t> waits;
        std::vector<uint64_t> records;
    };

    // The legacy stream waits for the blocking streams, and they wait for it.
    Clock& enter(StreamId stream) {
        Clock& clock = streams_[stream];
        const StreamKind kind = trace_.streams[stream].kind;
        if (kind != StreamKind::non_blocking) merge(clock, kind == StreamKind::legacy ? blocking_ : legacy_);
        return clock;
    }

    void leave(StreamId stream) {
        const StreamKind kind = trace_.streams[stream].kind;
        if (kind != StreamKind::non_blocking)
            merge(kind == StreamKind::legacy ? legacy_ : blocking_, streams_[stream]);
    }

    /// Forgets what the host has waited for, so that clocks stay as small as the work in flight.
    void merge(Clock& into, const Clock& from) {
        for (const auto& [stream, launch] : from) {
            const auto [known, added] = into.try_emplace(stream, launch);
            known->second = std::max(known->second, launch);
        }
        std::erase_if(into, [&](const auto& entry) { return !in_flight_.contains(entry.first); });
    }

    void complete(const Clock& clock) {
        for (const auto& entry : clock) {
            const auto pending = in_flight_.find(entry.first);
            if (pending == in_flight_.end()) continue;
            std::erase_if(pending->second, [&](LaunchId launch) { return launch <= entry.second; });
            if (pending->second.empty()) in_flight_.erase(pending);
        }
    }

    template <class Visit>
    void for_each_unordered(const Clock& clock, Visit visit) const {
        for (const auto& [stream, pending] : in_flight_) {
            const auto known = clock.find(stream);
            for (auto next = pending.rbegin();
                 next != pending.rend() && (known == clock.end() || *next > known->second); ++next)
                visit(*next);
        }
    }

    const EventNodes& event_nodes(GraphId graph) {
        const auto [known, added] = event_nodes_.try_emplace(graph);
        if (!added) return known->second;
        for (const NodeId node : all_nodes(trace_, graph)) {
            const Operation& operation = trace_.operations[trace_.nodes[node].operation];
            if (operation.kind == NodeKind::event_wait) known->second.waits.push_back(operation.destination);
            if (operation.kind == NodeKind::event_record)
                known->second.records.push_back(operation.destination);
        }
        return known->second;
    }

    const Trace& trace_;
    Unordered& found_;
    std::map<StreamId, std::vector<LaunchId>> in_flight_;  ///< The latest launch of each executable.
    std::unordered_map<StreamId, Clock> streams_;
    std::unordered_map<uint64_t, Clock> events_;
    std::unordered_map<ExecutableId, Clock> executables_;
    Clock legacy_;
    Clock blocking_;
    std::unordered_map<GraphId, EventNodes> event_nodes_;
    std::set<std::pair<GraphId, GraphId>> graph_pairs_;
    std::set<std::pair<GraphId, uint64_t>> writes_;
};

}  // namespace

Unordered find_unordered(const Trace& trace) {
    Unordered found;
    std::vector<ProcessOrder> processes(trace.processes.size(), ProcessOrder(trace, found));
    const auto order_of = [&](const Call& call) -> ProcessOrder& {
        return processes[process_of(trace, call).index];
    };
    WorkId work{0};
    auto sync = trace.syncs.begin();
    const auto advance_to = [&](Order limit) {
        while (true) {
            const Order next_work = work.index < trace.work.size() ? trace.work[work].call.order : kNever;
            const Order next_sync = sync != trace.syncs.end() ? sync->call.order : kNever;
            if (std::min(next_work, next_sync) >= limit) return;
            if (next_work < next_sync) {
                order_of(trace.work[work].call).work(work);
                ++work.index;
            } else {
                order_of(sync->call).sync(*sync);
                ++sync;
            }
        }
    };
    for (const LaunchId id : trace.launches.ids()) {
        advance_to(trace.launches[id].call.order);
        order_of(trace.launches[id].call).launch(id);
    }
    if (!trace.launches.empty()) advance_to(kNever);
    return found;
}

}  // namespace graphlens::core::checks
