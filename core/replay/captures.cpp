#include "core/replay/captures.hpp"

#include <algorithm>

#include "core/replay/nonsense.hpp"

namespace graphlens::core::replay {

CaptureId Captures::begin(const Call& call, StreamId stream, const format::CaptureBegan& began) {
    const CaptureId id = trace_.captures.add({.stream = stream,
                                              .mode = known_value(began.mode(), CaptureMode::relaxed),
                                              .begin = call,
                                              .threads = {call.thread}});
    active_[id] = began.graph();
    streams_[stream] = {id, {}};
    return id;
}

void Captures::broke(const Call& call, StreamId stream) {
    if (const CaptureId id = on_stream(stream)) trace_.captures[id].found_broken = call;
}

CaptureId Captures::end(const Call& call, StreamId stream, int status) {
    const CaptureId id = on_stream(stream);
    if (!id || trace_.captures[id].stream != stream) return {};
    Capture& capture = trace_.captures[id];
    capture.end = call;
    capture.end_status = status;
    for (Fork& fork : capture.forks) {
        fork.joined = streams_[stream].clock[fork.stream] >= std::max(fork.wait.order, fork.last_work.order);
        streams_.erase(fork.stream);
    }
    streams_.erase(stream);
    active_.erase(id);
    return id;
}

bool Captures::synchronize(const Sync& sync) {
    const auto stream = streams_.find(sync.stream);
    const bool capturing = stream != streams_.end();
    if (sync.kind == SyncKind::record_event) {
        events_.erase(sync.event);
        if (capturing) events_[sync.event] = stream->second;
    }
    const auto event =
        sync.kind == SyncKind::stream_waits_for_event ? events_.find(sync.event) : events_.end();
    if (event == events_.end() || !active_.contains(event->second.capture)) return capturing;
    Position& position = streams_[sync.stream];
    if (!capturing) {
        position = {event->second.capture, {{sync.stream, sync.call.order}}};
        trace_.captures[position.capture].forks.push_back({sync.stream, sync.call});
        take_part(position.capture, sync.call.thread);
    }
    for (const auto& [other, order] : event->second.clock)
        position.clock[other] = std::max(position.clock[other], order);
    return true;
}

CaptureId Captures::add_node(const Call& call, StreamId stream, uint64_t graph, const Operation& operation) {
    CaptureId id = on_stream(stream);
    if (id) {
        streams_[stream].clock[stream] = call.order;
        auto& forks = trace_.captures[id].forks;
        if (const auto fork = std::ranges::find(forks, stream, &Fork::stream); fork != forks.end())
            fork->last_work = call;
        // An external record leaves the event outside the capture.
        if (operation.kind == NodeKind::event_record) events_.erase(operation.destination);
    } else {
        const auto owner =
            std::ranges::find_if(active_, [&](const auto& active) { return active.second == graph; });
        if (owner == active_.end()) return {};
        id = owner->first;
    }
    take_part(id, call.thread);
    return id;
}

CaptureId Captures::on_stream(StreamId stream) const {
    const auto found = streams_.find(stream);
    return found != streams_.end() ? found->second.capture : CaptureId{};
}

CaptureId Captures::around(const Call& call) const {
    CaptureId any;
    for (const auto& [id, graph] : active_) {
        const Capture& capture = trace_.captures[id];
        if (capture.found_broken) continue;
        if (capture.involves(call.thread)) return id;
        any = id;
    }
    return any;
}

void Captures::take_part(CaptureId capture, ThreadId thread) {
    if (!trace_.captures[capture].involves(thread)) trace_.captures[capture].threads.push_back(thread);
}

}  // namespace graphlens::core::replay
