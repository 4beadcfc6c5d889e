#include "core/analysis/timing.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/analysis/timing_runs.hpp"
#include "core/model/graph_queries.hpp"

namespace graphlens::core {
namespace {

using Samples = std::vector<std::vector<Time>>;

Time percentile(std::span<Time> durations, size_t percent) {
    const size_t rank = (durations.size() * percent + 99) / 100;
    const auto nth = durations.begin() + static_cast<ptrdiff_t>(rank - 1);
    std::nth_element(durations.begin(), nth, durations.end());
    return *nth;
}

std::vector<Times> summarize_each(Samples samples) {
    std::vector<Times> rows(samples.size());
    double whole = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
        rows[i] = summarize(samples[i]);
        whole += static_cast<double>(rows[i].total);
    }
    for (Times& row : rows) row.share = whole > 0 ? static_cast<double>(row.total) / whole : 0;
    return rows;
}

Samples node_samples(const Trace& trace) {
    const NodeTimings& timings = trace.timings;
    std::vector<size_t> counts(trace.nodes.size());
    for (const NodeId node : timings.node) ++counts[node.index];
    Samples samples(counts.size());
    for (size_t node = 0; node < counts.size(); ++node) samples[node].reserve(counts[node]);
    for (size_t row = 0; row < timings.size(); ++row) {
        samples[timings.node[row].index].push_back(timings.duration[row]);
    }
    return samples;
}

/// Sums the time of each operator over each run of its segment.
class OperatorSamples {
public:
    explicit OperatorSamples(const Trace& trace) : trace_(trace) {}

    void add_eager_run(const EagerRun& run) {
        std::map<uint32_t, Time> sums;
        for (const WorkId id : run.work) {
            const Work& work = trace_.work[id];
            sums[operator_of(run.segment, work.call)] += work.gpu.duration();
        }
        for (const auto& [op, sum] : sums) samples_[op].push_back(sum);
    }

    void add_launches() {
        const NodeTimings& timings = trace_.timings;
        std::vector<bool> counted(trace_.launches.size());
        for (const LaunchId id : trace_.launches.ids())
            counted[id.index] = !in_warm_up(trace_, trace_.launches[id].call);

        // The rows of launches that overlap are interleaved, so they are visited launch by launch.
        std::vector<uint32_t> next(trace_.launches.size() + 1);
        for (const LaunchId launch : timings.launch) ++next[launch.index + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        std::vector<uint32_t> rows(timings.size());
        for (uint32_t row = 0; row < rows.size(); ++row) rows[next[timings.launch[row].index]++] = row;

        struct Known {
            SegmentId segment;
            uint32_t op = kUnknown;
        };
        std::vector<Known> known(trace_.nodes.size());
        std::vector<LaunchId> summing;  // By operator: the launch that its last sample belongs to.
        for (const uint32_t row : rows) {
            const LaunchId launch = timings.launch[row];
            if (!counted[launch.index]) continue;
            const SegmentId segment = trace_.launches[launch].segment;
            Known& node = known[timings.node[row].index];
            if (node.op == kUnknown || node.segment != segment) {
                node = {segment, operator_of(segment, trace_.nodes[timings.node[row]].origin)};
                summing.resize(operators_.size());
            }
            if (summing[node.op] != launch) samples_[node.op].push_back(0);
            summing[node.op] = launch;
            samples_[node.op].back() += timings.duration[row];
        }
    }

    std::vector<OperatorTimes> costliest_first() && {
        const std::vector<Times> times = summarize_each(std::move(samples_));
        for (size_t i = 0; i < times.size(); ++i) operators_[i].times = times[i];
        std::stable_sort(operators_.begin(), operators_.end(),
                         [](const auto& a, const auto& b) { return a.times.total > b.times.total; });
        return std::move(operators_);
    }

private:
    static constexpr uint32_t kUnknown = ~uint32_t{0};

    uint32_t operator_of(SegmentId segment, const Call& call) {
        const auto [place, new_place] = by_place_.try_emplace({segment, call.scope, call.stack});
        if (!new_place) return place->second;
        std::string name = operator_name(trace_, call);
        const auto [named, new_name] = by_name_.try_emplace({segment, name}, operators_.size());
        if (new_name) {
            operators_.push_back({.name = std::move(name), .segment = segment});
            samples_.emplace_back();
        }
        return place->second = named->second;
    }

    const Trace& trace_;
    std::map<std::tuple<SegmentId, ScopeId, StackId>, uint32_t> by_place_;
    std::map<std::pair<SegmentId, std::string>, uint32_t> by_name_;
    std::vector<OperatorTimes> operators_;
    Samples samples_;
};

}  // namespace

Times summarize(std::span<Time> durations) {
    if (durations.empty()) return {};
    return {.count = durations.size(),
            .total = std::accumulate(durations.begin(), durations.end(), Time{0}),
            .median = percentile(durations, 50),
            .p99 = percentile(durations, 99)};
}

Timing analyze_timing(const Trace& trace) {
    Timing timing{.nodes = summarize_each(node_samples(trace))};
    Samples graphs(trace.graphs.size());
    Samples segments(trace.segments.size());
    for (const Launch& launch : trace.launches) {
        if (!launch.gpu) continue;
        if (launch.graph) graphs[launch.graph.index].push_back(launch.gpu.duration());
        if (launch.segment && !in_warm_up(trace, launch.call)) {
            segments[launch.segment.index].push_back(launch.gpu.duration());
        }
    }
    OperatorSamples operators(trace);
    operators.add_launches();
    for (const EagerRun& run : eager_runs(trace)) {
        segments[run.segment.index].push_back(run.gpu.duration());
        operators.add_eager_run(run);
    }
    timing.graphs = summarize_each(std::move(graphs));
    timing.segments = summarize_each(std::move(segments));
    timing.operators = std::move(operators).costliest_first();
    return timing;
}

}  // namespace graphlens::core
