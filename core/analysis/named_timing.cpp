#include "core/analysis/named_timing.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <unordered_map>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

using annotations::Category;

/// The runs of an operator or a scope. Each stands for as many runs as its weight says.
struct Sums {
    std::vector<Time> durations;
    double total = 0;
    double runs = 0;           ///< With `same_as`, for each of its counted runs.
    std::optional<Time> open;  ///< Of the eager run at hand.
    bool named = false;
    size_t nodes = 0;  ///< That it is made of, in all graphs.
    NodeId same_as;    ///< The node whose runs these are, so that they need not be gathered again.

    void add(Time duration, double weight) {
        durations.push_back(duration);
        total += static_cast<double>(duration) * weight;
        runs += weight;
    }

    Times times(const Timing& timing) {
        if (same_as) {
            Times result = timing.of(same_as);
            if (result)
                result.scale(runs * static_cast<double>(result.count) / static_cast<double>(result.runs));
            return result;
        }
        Times result = summarize(durations);
        result.scale(result.total > 0 ? total / static_cast<double>(result.total) : 1);
        result.runs = static_cast<uint64_t>(runs + 1e-6);
        result.traced = static_cast<bool>(result);
        durations = {};
        return result;
    }
};

/// Calls `visit` for each range of the program's own around `scope`, itself included.
template <class Visit>
void for_each_plain_scope(const Trace& trace, ScopeId scope, Visit visit) {
    for (; scope; scope = trace.scopes[scope].parent) {
        if (trace.scopes[scope].category == Category::none) visit(scope);
    }
}

using Groups = std::vector<std::pair<Sums*, std::vector<NodeId>>>;

class OperatorsAndCapturedScopes {
public:
    OperatorsAndCapturedScopes(const TracedLaunches& traced, Timing& timing)
        : trace_(traced.trace), traced_(traced), timing_(timing), spent_(trace_.nodes.size(), kIdle) {}

    void add_launches() {
        struct Part {
            uint64_t launches = 0;
            std::vector<LaunchId> traced;
            Groups groups;
        };
        std::map<std::pair<SegmentId, GraphId>, Part> parts;
        for (const LaunchId id : trace_.launches.ids()) {
            const Launch& launch = trace_.launches[id];
            if (!traced_.focus.has_work(trace_, launch) || in_warm_up(trace_, launch.call)) continue;
            Part& part = parts[{launch.segment, launch.graph}];
            ++part.launches;
            if (launch.nodes_timed) part.traced.push_back(id);
        }
        // The traced graphs of a segment also stand for those that never were.
        std::map<SegmentId, std::pair<double, double>> all_and_covered;
        for (const auto& [key, part] : parts) {
            all_and_covered[key.first].first += static_cast<double>(part.launches);
            all_and_covered[key.first].second += part.traced.empty() ? 0 : static_cast<double>(part.launches);
        }
        std::erase_if(parts, [](const auto& entry) { return entry.second.traced.empty(); });
        for (auto& [key, part] : parts) part.groups = groups_of(key.first, key.second);
        for (auto& [key, part] : parts) {
            const auto [all, covered] = all_and_covered[key.first];
            const double weight =
                static_cast<double>(part.launches) / static_cast<double>(part.traced.size()) * all / covered;
            if (part.traced.size() == traced_.by_graph[key.second.index].size() && key.first &&
                trace_.segments[key.first].kind == Segment::Kind::graph)
                leave_to_single_nodes(part.groups, weight);
            if (!part.groups.empty()) add_graph(key.second, part.groups, part.traced, weight);
        }
    }

    void add_eager_runs(const EagerRuns& eager) {
        std::vector<bool> has_whole_run(trace_.segments.size());
        for (const EagerRun& run : eager.runs) {
            if (run.whole) has_whole_run[run.segment.index] = true;
        }
        std::vector<Sums*> touched;
        for (const EagerRun& run : eager.runs) {
            if (!run.gpu || run.whole != has_whole_run[run.segment.index]) continue;
            touched.clear();
            for (WorkId id = run.first; id; id = eager.next[id.index]) {
                const Work& work = trace_.work[id];
                if (!work.gpu) continue;
                Sums* sums = operator_of(run.segment, work.call);
                if (!sums->open) touched.push_back(sums);
                sums->open = sums->open.value_or(0) + work.gpu.duration();
            }
            const Times& segment = timing_.of(run.segment);
            for (Sums* sums : touched)
                sums->add(std::exchange(sums->open, std::nullopt).value_or(0),
                          static_cast<double>(segment.runs) / static_cast<double>(segment.count));
        }
    }

    void finish() {
        for (auto& [key, sums] : operators_) {
            if (const Times times = sums.times(timing_))
                timing_.operators.push_back({key.second, key.first, times, sums.named});
        }
        for (auto& [scope, sums] : scopes_) {
            if (const Times times = sums.times(timing_)) timing_.scopes.push_back({scope, true, times});
        }
    }

private:
    static constexpr Time kIdle = -1;

    Sums* operator_of(SegmentId segment, const Call& call) {
        Sums*& sums = by_place_[{segment, call.scope, call.stack}];
        if (sums != nullptr) return sums;
        sums = &operators_[{segment, work_name(trace_, call)}];
        sums->named = !operator_name(trace_, call).empty();
        return sums;
    }

    Groups groups_of(SegmentId segment, GraphId graph) {
        std::unordered_map<Sums*, size_t> positions;
        Groups groups;
        for (const NodeId node : all_nodes(trace_, graph)) {
            const auto join = [&](Sums* sums) {
                const auto [known, fresh] = positions.try_emplace(sums, groups.size());
                if (fresh) groups.push_back({sums, {}});
                groups[known->second].second.push_back(node);
                ++sums->nodes;
            };
            const Call& origin = trace_.nodes[node].origin;
            join(operator_of(segment, origin));
            for_each_plain_scope(trace_, origin.scope, [&](ScopeId scope) { join(&scopes_[scope]); });
        }
        return groups;
    }

    void leave_to_single_nodes(Groups& groups, double weight) const {
        for (auto& [sums, group] : groups) {
            if (sums->nodes > 1 || trace_.graphs[trace_.nodes[group[0]].graph].owner) continue;
            sums->same_as = group[0];
            sums->runs = weight;
        }
        std::erase_if(groups, [](const auto& group) { return static_cast<bool>(group.first->same_as); });
    }

    void add_graph(GraphId graph, const Groups& groups, const std::vector<LaunchId>& launches,
                   double weight) {
        const std::vector<NodeId> nodes = all_nodes(trace_, graph);
        for (const auto& [sums, group] : groups) {
            if (sums->durations.empty()) sums->durations.reserve(launches.size());
        }
        const NodeTimings& timings = trace_.timings;
        for (const LaunchId launch : launches) {
            for (const NodeId node : nodes) spent_[node.index] = kIdle;
            traced_.for_each_row(launch, [&](uint32_t row) {
                Time& spent = spent_[timings.node[row].index];
                spent = std::max<Time>(spent, 0) + timings.duration[row];
            });
            for (const auto& [sums, group] : groups) {
                Time sum = kIdle;
                for (const NodeId node : group) {
                    if (spent_[node.index] != kIdle) sum = std::max<Time>(sum, 0) + spent_[node.index];
                }
                if (sum != kIdle) sums->add(sum, weight);
            }
        }
    }

    const Trace& trace_;
    const TracedLaunches& traced_;
    Timing& timing_;
    std::vector<Time> spent_;  ///< By node, in the launch at hand.
    std::map<std::tuple<SegmentId, ScopeId, StackId>, Sums*> by_place_;
    std::map<std::pair<SegmentId, std::string>, Sums> operators_;
    std::map<ScopeId, Sums> scopes_;
};

/// Sums the launches and eager work that each range submitted.
class SubmittingScopes {
public:
    SubmittingScopes(const Trace& trace, const Focus& focus) : trace_(trace), focus_(focus) {
        for (const Range& range : trace.ranges) {
            if (trace.scopes[range.scope].category == Category::none)
                ranges_[{range.scope, range.thread}].push_back({range.start});
        }
    }

    void add_to(Timing& timing) {
        if (ranges_.empty()) return;
        for (auto& [key, runs] : ranges_) std::ranges::sort(runs, {}, &Run::start);
        for (const Launch& launch : trace_.launches) {
            if (focus_.has_work(trace_, launch))
                add(launch.call, launch.gpu.duration(), !launch.gpu, launch.nodes_timed);
        }
        // Estimates keep a range that holds a little eager work from being known only by its traced runs.
        for (const WorkId id : trace_.work.ids()) {
            const Work& work = trace_.work[id];
            if (focus_.has_work(trace_, work))
                add(work.call, timing.work[id.index], !work.gpu && timing.work[id.index] == 0, false);
        }
        std::map<ScopeId, Samples> samples;
        for (const auto& [key, runs] : ranges_) {
            for (const Run& run : runs) {
                if (!run.used) continue;
                run.unknown ? samples[key.first].add_untimed() : samples[key.first].add(run.sum, run.traced);
            }
        }
        for (auto& [scope, runs] : samples) {
            if (const Times times = runs.best()) timing.scopes.push_back({scope, false, times});
        }
    }

private:
    struct Run {
        Time start = 0;
        Time sum = 0;
        bool used = false;
        bool unknown = false;
        bool traced = false;
    };

    void add(const Call& call, Time duration, bool unknown, bool traced) {
        if (in_warm_up(trace_, call)) return;
        for_each_plain_scope(trace_, call.scope, [&](ScopeId scope) {
            const auto runs = ranges_.find({scope, call.thread});
            if (runs == ranges_.end()) return;
            const auto next = std::ranges::upper_bound(runs->second, call.start, {}, &Run::start);
            if (next == runs->second.begin()) return;
            Run& run = *std::prev(next);
            run = {run.start, run.sum + duration, true, run.unknown || unknown, run.traced || traced};
        });
    }

    const Trace& trace_;
    Focus focus_;
    std::map<std::pair<ScopeId, ThreadId>, std::vector<Run>> ranges_;
};

}  // namespace

void time_nodes_and_names(const TracedLaunches& traced, const EagerRuns& eager, Timing& timing) {
    auto nodes = std::async([&] { time_nodes(traced, timing); });
    OperatorsAndCapturedScopes named(traced, timing);
    named.add_launches();
    named.add_eager_runs(eager);
    SubmittingScopes(traced.trace, traced.focus).add_to(timing);
    nodes.get();
    named.finish();
}

}  // namespace graphlens::core
