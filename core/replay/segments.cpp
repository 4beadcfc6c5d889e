#include "core/replay/segments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core::replay {
namespace {

using annotations::Category;

class NamedSegments {
public:
    explicit NamedSegments(Trace& trace) : trace_(trace) {}

    void find() {
        for (const Range& range : trace_.ranges) {
            if (!enclosing(trace_, range.scope, Category::warm_up)) add_run(range);
        }
        for (Launch& launch : trace_.launches) launch.segment = around(launch.call.thread, launch.call.scope);
        for (Work& work : trace_.work) work.segment = around(work.call.thread, work.call.scope);
    }

private:
    SegmentId around(ThreadId thread, ScopeId scope) {
        while (scope && trace_.scopes[scope].category != Category::graph_segment &&
               trace_.scopes[scope].category != Category::eager_segment) {
            scope = trace_.scopes[scope].parent;
        }
        if (!scope) return {};
        const auto [known, added] = by_scope_.try_emplace(scope);
        if (!added) return known->second;
        const bool eager = trace_.scopes[scope].category == Category::eager_segment;
        const std::string& label = trace_.scopes[scope].name;
        SegmentId& segment = by_label_[{trace_.threads[thread].process, eager, label}];
        if (!segment) {
            const size_t split = std::min(label.find(annotations::kReasonSeparator), label.size());
            segment = trace_.segments.add(
                {eager ? Segment::Kind::eager : Segment::Kind::graph, label.substr(0, split),
                 label.substr(std::min(split + annotations::kReasonSeparator.size(), label.size()))});
        }
        return known->second = segment;
    }

    void add_run(const Range& range) {
        const SegmentId id = around(range.thread, range.scope);
        if (!id || trace_.segments[id].kind != Segment::Kind::eager) return;
        const Scope& scope = trace_.scopes[range.scope];
        if (scope.category == Category::eager_segment) ++trace_.segments[id].runs;
        if (scope.category == Category::op && steps_.emplace(id, scope.name).second) {
            trace_.segments[id].steps.push_back({scope.name, range.scope});
        }
    }

    Trace& trace_;
    std::map<ScopeId, SegmentId> by_scope_;
    std::map<std::tuple<ProcessId, bool, std::string>, SegmentId> by_label_;
    std::set<std::pair<SegmentId, std::string>> steps_;
};

class InferredSegments {
public:
    explicit InferredSegments(Trace& trace) : trace_(trace), of_executable_(trace.executables.size()) {}

    void find() {
        auto work = trace_.work.begin();
        for (Launch& launch : trace_.launches) {
            for (; work != trace_.work.end() && work->call.order < launch.call.order; ++work) {
                if (!work->segment) stretches_[process_of(trace_, work->call)].work.push_back(&*work);
            }
            Stretch& stretch = stretches_[process_of(trace_, launch.call)];
            const bool named = static_cast<bool>(launch.segment);
            if (!named && stretch.after && !stretch.work.empty()) add_eager(stretch);
            if (!named) launch.segment = of_launch(launch);
            stretch = {named ? SegmentId{} : launch.segment, {}};
        }
    }

private:
    struct Stretch {
        SegmentId after;
        std::vector<Work*> work;
    };

    void add_eager(const Stretch& stretch) {
        const Call& first = stretch.work[0]->call;
        std::string& place = places_[{first.thread, first.stack}];
        if (place.empty()) place = place_or_thread(trace_, first);
        SegmentId& id = eager_[{stretch.after, place}];
        if (!id) {
            Segment segment{Segment::Kind::eager, fmt::format("eager {}", eager_.size()),
                            fmt::format("work outside any graph, from {}", place)};
            for (const Work* work : stretch.work) {
                segment.steps.push_back(
                    {describe(trace_, trace_.operations[work->operation]), work->call.scope});
            }
            id = trace_.segments.add(std::move(segment));
        }
        ++trace_.segments[id].runs;
        for (Work* work : stretch.work) work->segment = id;
    }

    /// An executable that takes over from one built by the same calls continues its segment.
    SegmentId of_launch(const Launch& launch) {
        SegmentId& id = of_executable_[launch.executable.index];
        if (id) return id;
        const Executable& executable = trace_.executables[launch.executable];
        const Graph& graph = trace_.graphs[executable.graph];
        const ExecutableId earlier = std::exchange(latest_built_by_[graph.origin.stack], launch.executable);
        if (earlier && trace_.launches[trace_.executables[earlier].launches.back()].call.order <
                           executable.instantiated.order) {
            return id = of_executable_[earlier.index];
        }
        return id = trace_.segments.add(
                   {Segment::Kind::graph, fmt::format("graph {}", graph.number),
                    fmt::format("launched from {}", place_or_thread(trace_, launch.call))});
    }

    Trace& trace_;
    std::vector<SegmentId> of_executable_;
    std::map<StackId, ExecutableId> latest_built_by_;
    std::map<ProcessId, Stretch> stretches_;
    std::map<std::pair<ThreadId, StackId>, std::string> places_;
    std::map<std::pair<SegmentId, std::string>, SegmentId> eager_;
};

}  // namespace

void find_segments(Trace& trace) {
    NamedSegments(trace).find();
    InferredSegments(trace).find();
    std::vector<bool> placed(trace.graphs.size());
    for (const Launch& launch : trace.launches) {
        Segment& segment = trace.segments[launch.segment];
        if (segment.kind == Segment::Kind::graph && !enclosing(trace, launch.call.scope, Category::warm_up))
            ++segment.runs;
        if (!placed[launch.graph.index]) segment.graphs.push_back(launch.graph);
        placed[launch.graph.index] = true;
    }
}

}  // namespace graphlens::core::replay
