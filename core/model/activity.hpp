#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/graph.hpp"

/// What a recorded program did with streams, captures and graphs.
namespace graphlens::core {

struct Executable;
struct Failure;
struct Launch;
struct Work;
using ExecutableId = Id<Executable>;
using FailureId = Id<Failure>;
using LaunchId = Id<Launch>;
using WorkId = Id<Work>;

struct Process {
    uint32_t system_id = 0;
    std::string program;
    std::string gpu;  ///< The name of the first device that it used.
    int crash_signal = 0;
    Call crash;          ///< Where that signal struck.
    int rank = -1;       ///< As a cluster's launcher numbered it, if one did.
    std::string source;  ///< The name of its trace file, if several were opened together.
    Order resumed = 0;   ///< The order of Trace::resumed in its own file.
};

/// The values are those of format::StreamKind.
enum class StreamKind : uint8_t { legacy, per_thread, blocking, non_blocking };

struct Stream {
    ProcessId process;
    StreamKind kind = StreamKind::non_blocking;
    uint64_t context = 0;
};

/// A CUDA call that returned an error.
struct Failure {
    Call call;
    int status = 0;
    std::string status_name;     ///< "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED".
    std::string driver_message;  ///< The driver's own sentence, if it logged one.
    StreamId stream;
    OperationId operation;  ///< The work that it asked for, without its arguments.
};

/// A stream that entered a capture by waiting on one of its events.
struct Fork {
    StreamId stream;
    Call wait;
    Call last_work;
    bool joined = false;
};

/// The values are those of CUstreamCaptureMode.
enum class CaptureMode : uint8_t { global, thread_local_mode, relaxed };

struct Capture {
    StreamId stream;
    CaptureMode mode = CaptureMode::global;
    Call begin;
    Call end;  ///< Empty if it never ended.
    int end_status = 0;
    Call found_broken;  ///< The first call after which it was seen to be invalid.
    GraphId graph;
    std::vector<Fork> forks;
    std::vector<ThreadId> threads;  ///< The one that began it, and those that added to it.

    bool spans(Order order) const { return begin.order < order && (!end || order < end.order); }
    bool involves(ThreadId thread) const { return std::ranges::count(threads, thread) > 0; }
};

/// What one node of an executable graph does, from one moment until a patch or an update replaces it.
struct Binding {
    NodeId node;
    OperationId operation;  ///< None while the node is disabled.
    Call patch;             ///< Empty for what the node itself holds.
    Order from = 0;
    Order until = kNever;
};

struct Executable {
    GraphId graph;  ///< The one that it was instantiated from.
    Call instantiated;
    Call destroyed;
    std::vector<Binding> bindings;
    std::vector<LaunchId> launches;
};

/// An attempt to give an executable graph the contents of another graph.
struct Update {
    Call call;
    ExecutableId executable;
    GraphId from;
    GraphId to;
    int result = 0;  ///< CUgraphExecUpdateResult: 0 is success.
    NodeId culprit;  ///< In `to`, if the driver named one.
};

/// When something ran on the GPU. Both are 0 if it was not timed.
struct GpuSpan {
    Time start = 0;
    Time end = 0;

    explicit operator bool() const { return end != 0; }
    Time duration() const { return end - start; }
    void cover(GpuSpan other) {
        *this = *this ? GpuSpan{std::min(start, other.start), std::max(end, other.end)} : other;
    }
};

struct Launch {
    Call call;
    ExecutableId executable;
    GraphId graph;  ///< As last updated.
    StreamId stream;
    SegmentId segment;
    GpuSpan gpu;               ///< From the start of its first node to the end of its last.
    bool nodes_timed = false;  ///< Timing its nodes, which only some launches get, slows a launch down.
};

/// A kernel, copy or set that ran outside any graph.
struct Work {
    Call call;
    OperationId operation;  ///< Equal work may share one.
    StreamId stream;
    SegmentId segment;  ///< None before the first launch and after the last, unless the program names one.
    GpuSpan gpu;
};

/// The values are those of format::SyncKind.
enum class SyncKind : uint8_t {
    record_event,
    stream_waits_for_event,
    stream_waits_for_value,
    host_waits_for_stream,
    host_waits_for_event,
    host_waits_for_all,
};

/// A call outside any capture that orders work. A query that finds the work complete counts as a wait.
struct Sync {
    Call call;
    SyncKind kind = SyncKind::host_waits_for_all;
    StreamId stream;
    uint64_t event = 0;
};

/// One row for each time that a node ran. Only kernels, copies and sets are timed.
struct NodeTimings {
    std::vector<NodeId> node;  ///< A node of the launch's graph, or of one of its bodies.
    std::vector<LaunchId> launch;
    std::vector<Time> start;
    std::vector<Time> duration;

    size_t size() const { return node.size(); }
    void add(NodeId timed, LaunchId within, GpuSpan span) {
        node.push_back(timed);
        launch.push_back(within);
        start.push_back(span.start);
        duration.push_back(span.duration());
    }
};

}  // namespace graphlens::core
