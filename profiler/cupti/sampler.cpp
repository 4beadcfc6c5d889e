#include "profiler/cupti/sampler.hpp"

#include <algorithm>

namespace graphlens::profiler {

Tracing Sampler::for_launch(uint64_t executable, uint64_t timed_nodes) {
    timed_nodes_ = timed_nodes;
    operations_ += is_thinning() ? 1 : 0;
    if (operations_ >= next_switch_) switch_stretch();
    Executable& graph = executables_[executable];
    if (timed_nodes_ >= kNodesForAllBursts)
        graph.nodes_due = std::min(graph.nodes_due, is_out_of_nodes() ? 0 : kShortBurst);
    if (graph.nodes_due > 0) return {.work = true};
    // A graph keeps its slow instrumentation until it is launched with nothing being timed.
    return graph.instrumented ? Tracing{} : Tracing{in_stretch_ || !is_thinning(), in_stretch_};
}

void Sampler::launched(uint64_t executable, Tracing tracing) {
    Executable& graph = executables_[executable];
    graph.instrumented = tracing.times_nodes() || (graph.instrumented && tracing != Tracing{});
    timings_ += tracing != Tracing{} ? 1 : 0;
    if (graph.nodes_due > 0) {
        graph.nodes_due -= tracing.times_nodes() ? 1 : 0;
    } else if (--graph.until_burst == 0 && timed_nodes_ < kNodesForAllBursts) {
        graph.nodes_due = kBurst;
        graph.until_burst = graph.pause *= 4;
    }
}

bool Sampler::for_eager_work() {
    // A stretch ends at a launch if one comes soon, so that it holds whole segments.
    if (++operations_ >= next_switch_ + kStretch) switch_stretch();
    timings_ += in_stretch_ ? 1 : 0;
    return in_stretch_;
}

void Sampler::restart() {
    for (auto& [handle, graph] : executables_) graph = {.instrumented = graph.instrumented};
    in_stretch_ = true;
    next_switch_ = operations_ + kFirstStretch;
}

void Sampler::switch_stretch() {
    in_stretch_ = !in_stretch_;
    if (in_stretch_ && is_thinning()) stretch_pause_ += stretch_pause_ / 8;
    next_switch_ = operations_ + (in_stretch_ ? kStretch : stretch_pause_);
}

}  // namespace graphlens::profiler
