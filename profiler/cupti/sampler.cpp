#include "profiler/cupti/sampler.hpp"

#include <algorithm>

namespace graphlens::profiler {

Tracing Sampler::for_launch(uint64_t executable) {
    if (eager_work_ >= next_switch_) switch_stretch();
    const Executable& graph = executables_[executable];
    if (graph.nodes_due > 0) return {.work = true};
    // A graph keeps its slow instrumentation until it is launched with nothing being timed.
    return graph.instrumented ? Tracing{} : Tracing{true, times_eager_work_};
}

void Sampler::launched(uint64_t executable, Tracing tracing) {
    Executable& graph = executables_[executable];
    graph.instrumented = tracing.times_nodes() || (graph.instrumented && tracing != Tracing{});
    if (graph.nodes_due > 0) {
        graph.nodes_due -= tracing.times_nodes() ? 1 : 0;
    } else if (--graph.until_burst == 0) {
        graph.nodes_due = kBurst;
        graph.until_burst = graph.pause = std::min(graph.pause * 4, kLongestPause);
    }
}

bool Sampler::for_eager_work() {
    // A stretch ends at a launch if one comes soon, so that it holds whole segments.
    if (++eager_work_ >= next_switch_ + kStretch) switch_stretch();
    return times_eager_work_;
}

void Sampler::restart() {
    for (auto& [handle, graph] : executables_) graph = {.instrumented = graph.instrumented};
    times_eager_work_ = true;
    next_switch_ = eager_work_ + kFirstStretch;
}

void Sampler::switch_stretch() {
    times_eager_work_ = !times_eager_work_;
    next_switch_ = eager_work_ + (times_eager_work_ ? kStretch : kStretchPause);
}

}  // namespace graphlens::profiler
