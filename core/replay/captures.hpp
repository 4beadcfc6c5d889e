#pragma once

#include <map>
#include <unordered_map>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// Which streams of one process are capturing, and how they fork and join.
class Captures {
public:
    explicit Captures(Trace& trace) : trace_(trace) {}

    CaptureId begin(const Call& call, StreamId stream, const format::CaptureBegan& began);
    void broke(const Call& call, StreamId stream);

    /// Returns none if no capture began on that stream.
    CaptureId end(const Call& call, StreamId stream, int status);

    /// Returns false if the call is no part of a capture.
    bool synchronize(const Sync& sync);

    /// Notes a new node, and returns the capture that it belongs to.
    CaptureId add_node(const Call& call, StreamId stream, uint64_t graph, const Operation& operation);

    CaptureId on_stream(StreamId stream) const;

    /// The capture that this call's thread takes part in, else any that is under way.
    CaptureId around(const Call& call) const;

private:
    /// For each stream, the latest of its calls that the next node would depend on.
    using Clock = std::map<StreamId, Order>;
    struct Position {
        CaptureId capture;
        Clock clock;
    };

    void take_part(CaptureId capture, ThreadId thread);

    Trace& trace_;
    std::map<CaptureId, uint64_t> active_;  ///< With the handle of each one's graph.
    std::unordered_map<StreamId, Position> streams_;
    std::unordered_map<uint64_t, Position> events_;
};

}  // namespace graphlens::core::replay
