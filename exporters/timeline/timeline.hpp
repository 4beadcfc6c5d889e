#pragma once

#include <array>
#include <string>
#include <string_view>

#include "exporters/subject.hpp"

/// A trace as events on tracks, for every format that lists events. All text is printable().
namespace graphlens::exporters {

/// The events of one track never overlap, unless one lies inside another.
struct Track {
    uint32_t id = 0;  ///< From 1, in the order of definition.
    core::ProcessId process;
    std::string name;  ///< Tracks that are lanes of one thing share it.
};

enum class EventKind : uint8_t { range, capture, call, launch, node, eager, segment, finding };
inline constexpr std::array<std::string_view, 8> kEventKinds = {"range", "capture", "call",    "launch",
                                                                "node",  "eager",   "segment", "finding"};

/// What many events have in common.
struct Label {
    uint32_t id = 0;  ///< From 1, in the order of definition.
    EventKind kind = EventKind::call;
    std::string name;
    std::string op;      ///< The operator.
    std::string place;   ///< The source line.
    std::string detail;  ///< A kernel's full name, a segment's reason or a finding's message.
    uint32_t graph = 0;  ///< Its number, if it has one.
    std::string node;

    std::string_view kind_name() const { return kEventKinds.at(static_cast<size_t>(kind)); }
};

struct Event {
    uint32_t track = 0;
    uint32_t label = 0;
    core::Time start = 0;
    core::Time duration = 0;
    uint32_t launch = 0;  ///< The number of the launch that it is part of, from 1.

    /// A flow leads from a call to its work on the GPU, and from a launch on to its first node.
    uint64_t flow = 0;
    bool flow_in = false;
    bool flow_out = false;
};

/// Each track and label is defined before its first event. A track's events come in the order of their
/// starts.
class TimelineSink {
public:
    virtual ~TimelineSink() = default;
    virtual void define(const Track& track) = 0;
    virtual void define(const Label& label) = 0;
    virtual void add(const Event& event) = 0;
};

/// Streams the events in focus. Throws InputError for a source that has no times.
void walk_timeline(const Subject& subject, TimelineSink& sink);

/// By process, ids that differ even where the hosts of a job gave out the same one.
std::vector<uint32_t> distinct_process_ids(const core::Trace& trace);

}  // namespace graphlens::exporters
