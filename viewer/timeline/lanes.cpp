#include "viewer/timeline/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/analysis/eager_work.hpp"
#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"

namespace graphlens::viewer {
namespace {

using Kind = Block::Kind;
constexpr size_t kMostTracks = 6;
constexpr size_t kMinorStream = 10;  // The busiest stream has this many times its launches.

/// Each block goes into the first track that is free, so nested ranges stack up.
std::vector<Track> pack(std::vector<Block> blocks, size_t most) {
    const auto earlier = [](const Block& a, const Block& b) {
        return a.start != b.start ? a.start < b.start : a.end > b.end;
    };
    if (!std::is_sorted(blocks.begin(), blocks.end(), earlier))
        std::sort(blocks.begin(), blocks.end(), earlier);
    std::vector<Track> tracks;
    for (Block& block : blocks) {
        size_t free = 0;
        while (free + 1 < most && free < tracks.size() && tracks[free].back().reach > block.start) ++free;
        if (free == tracks.size()) tracks.emplace_back();
        block.end = std::max(block.start, block.end);
        block.reach = tracks[free].empty() ? block.end : std::max(block.end, tracks[free].back().reach);
        tracks[free].push_back(block);
    }
    return tracks;
}

void add_lane(std::vector<Lane>& lanes, std::string& group, const char* name, std::vector<Block> blocks,
              size_t most) {
    if (!blocks.empty()) lanes.push_back({std::exchange(group, {}), name, pack(std::move(blocks), most)});
}

std::string in_process(const core::Trace& trace, core::ProcessId process, const std::string& name) {
    if (trace.processes.size() < 2 || !process) return name;
    return exporters::process_name(trace, process) + ": " + name;
}

const core::Call& call_of(const core::Trace& trace, Kind kind, uint32_t row) {
    switch (kind) {
        case Kind::launch_call: return trace.launches[{row}].call;
        case Kind::work_call: return trace.work[{row}].call;
        case Kind::sync_call: return trace.syncs[row].call;
        case Kind::failed_call: return trace.failures[{row}].call;
        case Kind::instantiation: return trace.executables[{row}].instantiated;
        case Kind::update: return trace.updates[row].call;
        case Kind::allocation: return trace.buffers[{row}].allocated;
        default: return trace.buffers[{row}].freed;
    }
}

void add_segments(const core::Trace& trace, std::vector<Lane>& lanes) {
    std::vector<Block> blocks;
    for (const core::LaunchId id : trace.launches.ids()) {
        const core::Launch& launch = trace.launches[id];
        if (launch.segment && launch.gpu)
            blocks.push_back({launch.gpu.start, launch.gpu.end, id.index, Kind::graph_segment});
    }
    const core::EagerRuns eager(trace);
    for (const core::EagerRun& run : eager.runs) {
        if (run.gpu) blocks.push_back({run.gpu.start, run.gpu.end, run.first.index, Kind::eager_segment});
    }
    std::string group;
    add_lane(lanes, group, Lanes::kSegments, std::move(blocks), 2);
}

void add_threads(const core::Trace& trace, std::vector<Lane>& lanes) {
    struct Blocks {
        std::vector<Block> ranges, captures, calls;
    };
    std::vector<Blocks> threads(trace.threads.size());
    for (uint32_t row = 0; row < trace.ranges.size(); ++row) {
        const core::Range& range = trace.ranges[row];
        if (range.thread) threads[range.thread.index].ranges.push_back({range.start, range.end, row});
    }
    for (const core::CaptureId id : trace.captures.ids()) {
        const core::Capture& capture = trace.captures[id];
        if (!capture.begin.thread) continue;
        threads[capture.begin.thread.index].captures.push_back(
            {capture.begin.start, capture.end ? capture.end.end : std::max(trace.duration, capture.begin.end),
             id.index, Kind::capture});
    }
    for (const auto& [kind, count] : {std::pair(Kind::launch_call, trace.launches.size()),
                                      {Kind::work_call, trace.work.size()},
                                      {Kind::sync_call, trace.syncs.size()},
                                      {Kind::failed_call, trace.failures.size()},
                                      {Kind::instantiation, trace.executables.size()},
                                      {Kind::update, trace.updates.size()},
                                      {Kind::allocation, trace.buffers.size()},
                                      {Kind::release, trace.buffers.size()}}) {
        for (uint32_t row = 0; row < count; ++row) {
            const core::Call& call = call_of(trace, kind, row);
            if (call && call.thread)
                threads[call.thread.index].calls.push_back({call.start, call.end, row, kind});
        }
    }
    for (const core::ThreadId id : trace.threads.ids()) {
        Blocks& blocks = threads[id.index];
        std::string group =
            in_process(trace, trace.threads[id].process, core::checks::thread_name(trace, id));
        add_lane(lanes, group, "captures", std::move(blocks.captures), 2);
        add_lane(lanes, group, "CUDA calls", std::move(blocks.calls), 1);
        add_lane(lanes, group, "NVTX", std::move(blocks.ranges), kMostTracks);
    }
}

}  // namespace

Lanes::Lanes(const core::Trace& trace) : rows_(trace) {
    add_segments(trace, lanes);
    std::vector<Lane> eager_streams = add_streams(trace);
    add_threads(trace, lanes);
    std::ranges::move(eager_streams, std::back_inserter(lanes));
    core::GpuSpan all{0, trace.duration};
    core::GpuSpan with_graphs;
    for (const Lane& lane : lanes) {
        for (const Track& track : lane.tracks) all.cover({0, track.back().reach});
    }
    for (const core::Capture& capture : trace.captures)
        with_graphs.cover({capture.begin.start, std::max(capture.begin.end, capture.end.end)});
    for (const core::Launch& launch : trace.launches)
        with_graphs.cover(
            {launch.call.start, std::max({launch.call.start, launch.call.end, launch.gpu.end})});
    whole = {0, std::max<core::Time>(all.end, 1)};
    active = with_graphs ? Span{with_graphs.start, with_graphs.end} : whole;
}

std::vector<Lane> Lanes::add_streams(const core::Trace& trace) {
    std::vector<std::vector<Block>> streams(trace.streams.size());
    std::vector<size_t> tracks(streams.size());
    std::set<std::pair<core::StreamId, core::GraphId>> sampled;
    for (const core::LaunchId id : trace.launches.ids()) {
        const core::Launch& launch = trace.launches[id];
        if (!launch.stream || !launch.gpu) continue;
        streams[launch.stream.index].push_back({launch.gpu.start, launch.gpu.end, id.index, Kind::launch});
        if (launch.nodes_timed && sampled.emplace(launch.stream, launch.graph).second) {
            tracks[launch.stream.index] =
                std::max(tracks[launch.stream.index], node_tracks(trace, id, kMostTracks).size());
        }
    }
    std::vector<std::pair<size_t, core::StreamId>> by_launches;
    for (const core::StreamId id : trace.streams.ids())
        by_launches.emplace_back(streams[id.index].size(), id);
    std::ranges::stable_sort(by_launches, std::greater(), [](const auto& entry) { return entry.first; });
    for (const core::WorkId id : trace.work.ids()) {
        const core::Work& work = trace.work[id];
        if (work.stream && work.gpu)
            streams[work.stream.index].push_back({work.gpu.start, work.gpu.end, id.index, Kind::work});
    }
    std::vector<Lane> others;
    for (const auto& [launches, id] : by_launches) {
        const core::Stream& stream = trace.streams[id];
        std::string group =
            in_process(trace, stream.process,
                       fmt::format("stream {}{}", id.index + 1,
                                   stream.kind == core::StreamKind::legacy ? " (legacy)" : ""));
        std::vector<Lane>& list = launches * kMinorStream > by_launches[0].first ? lanes : others;
        add_lane(list, group, "on the GPU", std::move(streams[id.index]), 1);
        if (tracks[id.index] > 0) list.push_back({.name = "nodes", .node_tracks = tracks[id.index]});
    }
    return others;
}

size_t Lanes::timed_nodes(core::LaunchId launch) const {
    size_t count = 0;
    for (const auto& stretch : rows_.of(launch)) count += stretch.end - stretch.begin;
    return count;
}

std::vector<Track> Lanes::node_tracks(const core::Trace& trace, core::LaunchId launch, size_t most) const {
    std::vector<Block> blocks;
    rows_.for_each(launch, [&](uint32_t row) {
        const core::Time start = trace.timings.start[row];
        blocks.push_back({start, start + trace.timings.duration[row], row, Kind::node});
    });
    return pack(std::move(blocks), most);
}

std::string name_of(const core::Trace& trace, const Block& block) {
    const uint32_t row = block.row;
    switch (block.kind) {
        case Kind::range: return trace.scopes[trace.ranges[row].scope].name;
        case Kind::capture: {
            const core::GraphId graph = trace.captures[{row}].graph;
            if (!graph) return "capture";
            return (trace.graphs[graph].unfinished ? "failed capture of " : "capture of ") +
                   core::checks::graph_name(trace, graph);
        }
        case Kind::launch: return core::checks::graph_name(trace, trace.launches[{row}].graph);
        case Kind::work: return core::describe(trace, trace.operations[trace.work[{row}].operation]);
        case Kind::node:
            return core::describe(trace, trace.operations[trace.nodes[trace.timings.node[row]].operation]);
        case Kind::graph_segment: return trace.segments[trace.launches[{row}].segment].name;
        case Kind::eager_segment: return trace.segments[trace.work[{row}].segment].name;
        default: break;
    }
    const std::string& api = core::api_of(trace, call_of(trace, block.kind, row));
    if (block.kind == Kind::failed_call) return api + " failed";
    if (!api.empty()) return api;
    return block.kind == Kind::allocation ? "allocate" : block.kind == Kind::release ? "free" : "call";
}

Subject subject_of(const core::Trace& trace, const Block& block) {
    switch (block.kind) {
        case Kind::range: return RangeAt{block.row};
        case Kind::capture: return core::CaptureId{block.row};
        case Kind::node: return TimingAt{block.row};
        case Kind::launch:
        case Kind::launch_call:
        case Kind::graph_segment: return core::LaunchId{block.row};
        case Kind::work:
        case Kind::work_call:
        case Kind::eager_segment: return core::WorkId{block.row};
        case Kind::failed_call: return core::FailureId{block.row};
        case Kind::allocation: return core::BufferId{block.row};
        default: return CallAt{call_of(trace, block.kind, block.row), name_of(trace, block)};
    }
}

}  // namespace graphlens::viewer
