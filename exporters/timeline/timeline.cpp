#include "exporters/timeline/timeline.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/analysis/eager_work.hpp"
#include "core/analysis/timing_runs.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Call;
using core::GpuSpan;
using core::Time;

/// The tracks of one thing. An event goes on the first one where it overlaps nothing.
struct Lanes {
    struct Lane {
        uint32_t track = 0;
        Time last_start = 0;
        std::vector<Time> open_ends;  ///< Of the events around `last_start`, outermost first.
    };

    core::ProcessId process;
    std::string name;
    bool nests = false;
    std::vector<Lane> lanes;
};

class Walker {
public:
    Walker(const Subject& subject, TimelineSink& sink)
        : subject_(subject),
          trace_(subject.trace),
          focus_(subject.focus),
          sink_(sink),
          node_labels_(trace_.nodes.size()) {
        for (const core::Thread& thread : trace_.threads) {
            const std::string name = printable(fmt::format("thread {} ({})", thread.system_id, thread.name));
            threads_.push_back({{thread.process, name},
                                {thread.process, name + " NVTX", true},
                                {thread.process, name + " captures"}});
        }
        std::vector<uint32_t> numbers(trace_.processes.size());
        for (const core::Stream& stream : trace_.streams) {
            const std::string name = fmt::format("GPU stream {}{}", ++numbers[stream.process.index],
                                                 stream.kind == core::StreamKind::legacy ? " (default)" : "");
            streams_.push_back({{stream.process, name}, {stream.process, name + " nodes"}});
        }
        for (const core::ProcessId id : trace_.processes.ids())
            processes_.push_back({{id, "GPU segments"}, {id, "findings"}});
    }

    void walk() {
        add_findings();
        add_ranges();
        gather_other_calls();
        const std::vector<core::EagerRun> runs = core::EagerRuns(trace_, focus_).runs;
        auto run = runs.begin();
        core::LaunchId launch{0};
        const auto add_launches = [&](core::Order until) {
            for (; launch.index < trace_.launches.size() && trace_.launches[launch].call.order < until;
                 ++launch.index)
                add_launch(launch);
        };
        for (const core::WorkId id : trace_.work.ids()) {
            const core::Work& work = trace_.work[id];
            add_launches(work.call.order);
            add_work(work);
            if (run == runs.end() || run->first != id) continue;
            if (run->whole) add_segment(run->segment, work.call, run->gpu, 0);
            ++run;
        }
        add_launches(core::kNever);
        add_other_calls(core::kNever);
    }

private:
    struct ThreadLanes {
        Lanes calls;
        Lanes ranges;
        Lanes captures;
        const Call* last_call = nullptr;
    };
    struct StreamLanes {
        Lanes work;
        Lanes nodes;
    };
    struct ProcessLanes {
        Lanes segments;
        Lanes findings;
    };

    uint32_t track_for(Lanes& family, Time start, Time end) {
        constexpr size_t kMostLanes = 512;
        for (Lanes::Lane& lane : family.lanes) {
            if (start < lane.last_start) continue;
            size_t depth = lane.open_ends.size();
            while (depth > 0 && lane.open_ends[depth - 1] <= start) --depth;
            if (depth > 0 && (!family.nests || lane.open_ends[depth - 1] < end)) continue;
            lane.open_ends.resize(depth + 1);
            lane.open_ends[depth] = end;
            lane.last_start = start;
            return lane.track;
        }
        if (family.lanes.size() == kMostLanes) return family.lanes.back().track;
        sink_.define(Track{++tracks_, family.process, family.name});
        return family.lanes.emplace_back(Lanes::Lane{tracks_, start, {end}}).track;
    }

    void add(Lanes& family, Event event) {
        event.duration = std::max<Time>(event.duration, 0);
        event.track = track_for(family, event.start, event.start + event.duration);
        sink_.add(event);
        constexpr uint64_t kEventsPerTelling = 1U << 16U;
        if (++events_ % kEventsPerTelling != 0) return;
        const size_t expected = trace_.timings.size() + trace_.ranges.size() + trace_.syncs.size() +
                                3 * trace_.launches.size() + 2 * trace_.work.size();
        tell(subject_.progress,
             std::min(static_cast<double>(events_) / static_cast<double>(expected + 1), 1.0));
    }

    uint32_t define(Label label) {
        label.id = ++labels_;
        for (std::string* text : {&label.name, &label.op, &label.place, &label.detail})
            *text = printable(*text);
        sink_.define(label);
        return label.id;
    }

    /// `key` tells the labels of one kind apart, and `make` is called once for each.
    template <class Make>
    uint32_t label(EventKind kind, std::array<uint64_t, 4> key, Make make) {
        uint32_t& id = known_labels_.at(static_cast<size_t>(kind))[key];
        if (id != 0) return id;
        Label made = make();
        made.kind = kind;
        return id = define(std::move(made));
    }

    Label at(const Call& call, std::string name) const {
        return {.name = std::move(name),
                .op = core::operator_name(trace_, call),
                .place = core::place_of(trace_, call)};
    }

    Label of_operation(const Call& call, const core::Operation& operation) const {
        Label made = at(call, core::describe(trace_, operation));
        if (operation.kernel) made.detail = trace_.kernels[operation.kernel].name;
        return made;
    }

    void add_findings() {
        std::vector<core::Finding> findings = subject_.findings();
        std::ranges::stable_sort(findings, {},
                                 [](const core::Finding& finding) { return finding.evidence[0].call.start; });
        for (const core::Finding& finding : findings) {
            const Call& call = finding.evidence[0].call;
            const core::ProcessId process = call.thread ? core::process_of(trace_, call) : core::ProcessId{0};
            Label made = at(call, finding_title(finding));
            made.kind = EventKind::finding;
            made.detail = finding.message;
            made.graph = finding.graph ? trace_.graphs[core::top_graph(trace_, finding.graph)].number : 0;
            add(processes_[process.index].findings,
                {.label = define(std::move(made)), .start = std::clamp(call.start, focus_.from, focus_.to)});
        }
    }

    void add_ranges() {
        for (const core::Range& range : trace_.ranges) {
            if (!focus_.has(trace_, {.start = range.start, .end = range.end, .thread = range.thread}))
                continue;
            const uint32_t id = label(EventKind::range, {range.scope.index},
                                      [&] { return Label{.name = trace_.scopes[range.scope].name}; });
            add(threads_[range.thread.index].ranges,
                {.label = id, .start = range.start, .duration = range.end - range.start});
        }
        for (const core::Capture& capture : trace_.captures) {
            Call whole = capture.begin;
            whole.end = capture.end ? capture.end.end : trace_.duration;
            if (!whole.thread || !focus_.has(trace_, whole)) continue;
            Label made = at(whole, capture.end && capture.end_status == 0 ? "capture" : "failed capture");
            made.kind = EventKind::capture;
            made.graph = capture.graph ? trace_.graphs[core::top_graph(trace_, capture.graph)].number : 0;
            add(threads_[whole.thread.index].captures, {.label = define(std::move(made)),
                                                        .start = whole.start,
                                                        .duration = whole.end - whole.start});
        }
    }

    void gather_other_calls() {
        const auto gather = [&](const Call& call) {
            if (call.thread && call.api && focus_.has(trace_, call)) other_calls_.push_back(&call);
        };
        for (const core::Sync& sync : trace_.syncs) gather(sync.call);
        for (const core::Update& update : trace_.updates) gather(update.call);
        for (const core::Failure& failure : trace_.failures) gather(failure.call);
        for (const core::Node& node : trace_.nodes) gather(node.origin);
        for (const core::Capture& capture : trace_.captures) {
            gather(capture.begin);
            gather(capture.end);
        }
        for (const core::Executable& executable : trace_.executables) {
            gather(executable.instantiated);
            gather(executable.destroyed);
            for (const core::Binding& binding : executable.bindings) gather(binding.patch);
        }
        for (const core::Buffer& buffer : trace_.buffers) {
            if (buffer.kind >= core::MemoryKind::graph_owned) continue;
            gather(buffer.allocated);
            gather(buffer.freed);
        }
        std::ranges::sort(other_calls_, std::greater{}, &Call::order);
    }

    void add_other_calls(core::Order until) {
        for (; !other_calls_.empty() && other_calls_.back()->order < until; other_calls_.pop_back())
            add_call(*other_calls_.back(), {});
    }

    /// One call can make several records, as a copy that also waits does. Returns false for all but the
    /// first.
    bool add_call(const Call& call, Event event) {
        ThreadLanes& thread = threads_[call.thread.index];
        const Call* last = std::exchange(thread.last_call, &call);
        if (last != nullptr && last->start == call.start && last->api == call.api) return false;
        event.label = label(EventKind::call, {call.api.index, call.stack.index, call.scope.index},
                            [&] { return at(call, core::api_of(trace_, call)); });
        event.start = call.start;
        event.duration = call.end - call.start;
        add(thread.calls, event);
        return true;
    }

    /// Adds the call of a Launch or Work, and returns its event on the GPU, without a label.
    template <class Submitted>
    Event add_submission(const Submitted& work, uint32_t launch) {
        add_other_calls(work.call.order);
        Event event{.start = work.gpu.start,
                    .duration = work.gpu.duration(),
                    .launch = launch,
                    .flow = work.call.order};
        const bool shown = work.gpu && focus_.has_work(trace_, work);
        event.flow_in = focus_.has(trace_, work.call) &&
                        add_call(work.call, {.launch = launch, .flow = event.flow, .flow_out = shown});
        return event;
    }

    void add_work(const core::Work& work) {
        Event event = add_submission(work, 0);
        if (!work.gpu || !focus_.has_work(trace_, work)) return;
        const core::Operation& operation = trace_.operations[work.operation];
        const uint64_t what =
            operation.kernel ? operation.kernel.index : std::hash<std::string>{}(operation.detail);
        event.label =
            label(EventKind::eager, {what, operation.bytes, work.call.stack.index, work.call.scope.index},
                  [&] { return of_operation(work.call, operation); });
        add(streams_[work.stream.index].work, event);
    }

    void add_segment(core::SegmentId id, const Call& call, GpuSpan span, uint32_t launch) {
        const uint32_t known = label(EventKind::segment, {id.index}, [&] {
            return Label{.name = trace_.segments[id].name, .detail = trace_.segments[id].reason};
        });
        add(processes_[core::process_of(trace_, call).index].segments,
            {.label = known, .start = span.start, .duration = span.duration(), .launch = launch});
    }

    void add_launch(core::LaunchId id) {
        const core::Launch& launch = trace_.launches[id];
        Event event = add_submission(launch, id.index + 1);
        if (!launch.gpu || !focus_.has_work(trace_, launch)) return;
        const core::NodeTimings& timings = trace_.timings;
        launch_rows_.clear();
        rows_.for_each(id, [&](uint32_t row) {
            if (focus_.overlaps(timings.start[row], timings.start[row] + timings.duration[row]))
                launch_rows_.push_back(row);
        });
        const auto start = [&](uint32_t row) { return timings.start[row]; };
        if (!std::ranges::is_sorted(launch_rows_, {}, start)) std::ranges::sort(launch_rows_, {}, start);

        const uint32_t number = trace_.graphs[launch.graph].number;
        event.label =
            label(EventKind::launch, {number, launch.nodes_timed ? 1U : 0U, launch.call.stack.index}, [&] {
                return Label{.name = fmt::format("graph {}{}", number, launch.nodes_timed ? " (traced)" : ""),
                             .place = core::place_of(trace_, launch.call),
                             .graph = number};
            });
        event.flow_out = !launch_rows_.empty();
        StreamLanes& stream = streams_[launch.stream.index];
        add(stream.work, event);
        add_segment(launch.segment, launch.call, launch.gpu, event.launch);
        for (const uint32_t row : launch_rows_) {
            add(stream.nodes, {0, node_label(timings.node[row], number), start(row), timings.duration[row],
                               event.launch, event.flow, row == launch_rows_[0]});
        }
    }

    uint32_t node_label(core::NodeId id, uint32_t graph) {
        uint32_t& known = node_labels_[id.index];
        if (known != 0) return known;
        Label made = of_operation(trace_.nodes[id].origin, trace_.operations[trace_.nodes[id].operation]);
        made.kind = EventKind::node;
        made.graph = graph;
        made.node = node_path(trace_, id);
        return known = define(std::move(made));
    }

    const Subject& subject_;
    const core::Trace& trace_;
    core::Focus focus_;
    TimelineSink& sink_;
    core::RowsByLaunch rows_{trace_};
    std::vector<uint32_t> launch_rows_;
    std::vector<const Call*> other_calls_;  ///< The latest first.
    std::vector<ThreadLanes> threads_;
    std::vector<StreamLanes> streams_;
    std::vector<ProcessLanes> processes_;
    std::vector<uint32_t> node_labels_;
    std::array<std::map<std::array<uint64_t, 4>, uint32_t>, kEventKinds.size()> known_labels_;
    uint32_t tracks_ = 0;
    uint32_t labels_ = 0;
    uint64_t events_ = 0;
};

}  // namespace

void walk_timeline(const Subject& subject, TimelineSink& sink) {
    if (subject.trace.origin != core::Trace::Origin::recording)
        throw InputError(
            "only a trace has events: for a DOT dump or a model, choose dot, svg, html or the table of "
            "nodes");
    Walker(subject, sink).walk();
}

std::vector<uint32_t> distinct_process_ids(const core::Trace& trace) {
    constexpr uint32_t kAboveLinuxIds = 1U << 22U;
    std::vector<uint32_t> ids;
    std::set<uint32_t> taken = {0};
    for (const core::Process& process : trace.processes) {
        const bool free = process.system_id < kAboveLinuxIds && taken.insert(process.system_id).second;
        ids.push_back(free ? process.system_id : kAboveLinuxIds + static_cast<uint32_t>(ids.size()));
    }
    return ids;
}

}  // namespace graphlens::exporters
