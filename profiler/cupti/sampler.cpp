#include "profiler/cupti/sampler.hpp"

#include <algorithm>
#include <utility>

namespace graphlens::profiler {

Tracing Sampler::for_launch(uint64_t executable, uint64_t timed_nodes) {
    if (eager_work_ >= next_switch_) switch_stretch();
    timed_nodes_ = timed_nodes;
    Executable& graph = executables_[executable];
    if (stranded_slots() >= kSlotsForAllBursts)
        graph.nodes_due = std::min(graph.nodes_due, is_exhausted() ? 0 : kShortBurst);
    if (graph.nodes_due > 0) return {.work = true};
    // A graph keeps its slow instrumentation until it is launched with nothing being timed.
    return graph.instrumented ? Tracing{} : Tracing{true, times_eager_work_};
}

void Sampler::launched(uint64_t executable, Tracing tracing) {
    Executable& graph = executables_[executable];
    graph.instrumented = tracing.times_nodes() || (graph.instrumented && tracing != Tracing{});
    ++slots_since_burst_;
    if (tracing.times_nodes())
        stranded_beside_nodes_ += std::min(std::exchange(slots_since_burst_, 0), kSlotsInBuffer);
    if (graph.nodes_due > 0) {
        graph.nodes_due -= tracing.times_nodes() ? 1 : 0;
    } else if (--graph.until_burst == 0 && stranded_slots() < kSlotsForAllBursts) {
        graph.nodes_due = kBurst;
        graph.until_burst = graph.pause *= 4;
    }
}

bool Sampler::for_eager_work() {
    // A stretch ends at a launch if one comes soon, so that it holds whole segments.
    if (++eager_work_ >= next_switch_ + kStretch) switch_stretch();
    slots_since_burst_ += times_eager_work_ ? 1 : 0;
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
