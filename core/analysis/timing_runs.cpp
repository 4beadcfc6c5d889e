#include "core/analysis/timing_runs.hpp"

#include <numeric>

#include "core/model/graph_queries.hpp"

namespace graphlens::core {

bool in_warm_up(const Trace& trace, const Call& call) {
    return static_cast<bool>(enclosing(trace, call.scope, annotations::Category::warm_up));
}

std::vector<uint32_t> lanes_of_threads(const Trace& trace) {
    std::vector<uint32_t> lanes(trace.threads.size());
    std::iota(lanes.begin(), lanes.end(), 0);
    const auto root = [&](uint32_t thread) {
        while (lanes[thread] != thread) thread = lanes[thread] = lanes[lanes[thread]];
        return thread;
    };
    std::vector<ThreadId> first_users(trace.streams.size());
    for (const Launch& launch : trace.launches) {
        if (!launch.stream || !launch.call.thread) continue;
        ThreadId& first = first_users[launch.stream.index];
        if (!first) first = launch.call.thread;
        lanes[root(launch.call.thread.index)] = root(first.index);
    }
    for (uint32_t thread = 0; thread < lanes.size(); ++thread) lanes[thread] = root(thread);
    return lanes;
}

RowsByLaunch::RowsByLaunch(const Trace& trace) : first_(trace.launches.size() + 2) {
    const std::vector<LaunchId>& launches = trace.timings.launch;
    std::vector<Stretch> found;
    for (uint32_t row = 0, begin = 0; row < launches.size(); begin = row) {
        while (row < launches.size() && launches[row] == launches[begin]) ++row;
        found.push_back({begin, row});
        ++first_[launches[begin].index + 2];
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    stretches_.resize(found.size());
    for (const Stretch& stretch : found) stretches_[first_[launches[stretch.begin].index + 1]++] = stretch;
}

}  // namespace graphlens::core
