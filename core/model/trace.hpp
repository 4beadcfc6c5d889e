#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/activity.hpp"
#include "core/model/code.hpp"
#include "core/model/finding.hpp"
#include "core/model/graph.hpp"
#include "core/model/memory.hpp"

namespace graphlens::core {

/// Something that a recording does not cover.
struct Gap {
    std::string message;
    bool hides_faults = false;  ///< With such a gap, "no findings" proves nothing.
};

/// Everything known about a source. A DOT dump and a plan fill only the graphs, their contents and segments.
/// Within a process, rows that have a Call are in the order of their calls.
struct Trace {
    enum class Origin : uint8_t { recording, dot_dump, plan };
    Origin origin = Origin::recording;

    int64_t unix_start = 0;           ///< Nanoseconds since 1970 at Time 0.
    Time duration = 0;                ///< Until the command ended.
    std::optional<int> exit_status;   ///< The command's, as a shell reports it. None if the trace is cut.
    bool stopped_on_request = false;  ///< By Ctrl-C or a like signal, so that its status is no failure.
    std::vector<Gap> gaps;

    /// In a later part of a recording, where the part begins. What comes before is only what still lived
    /// then.
    Call resumed;
    std::vector<Finding> earlier_findings;  ///< Those of the parts before it.

    Table<std::string> names;
    Table<Process> processes;
    Table<Thread> threads;
    Table<Frame> frames;
    Table<Stack> stacks;
    Table<Scope> scopes;
    std::vector<Range> ranges;

    Table<Kernel> kernels;
    Table<Operation> operations;
    Table<Node> nodes;
    Table<Graph> graphs;
    Table<Segment> segments;

    Table<Buffer> buffers;
    std::vector<HostSample> host_samples;

    Table<Stream> streams;
    Table<Capture> captures;
    Table<Executable> executables;
    std::vector<Update> updates;
    Table<Launch> launches;
    Table<Work> work;
    std::vector<Sync> syncs;
    Table<Failure> failures;
    NodeTimings timings;
};

}  // namespace graphlens::core
