#pragma once

#include <cstdint>
#include <unordered_map>

namespace graphlens::profiler {

/// What CUPTI times. With both, a launch is timed as a whole, and eager work piece by piece.
struct Tracing {
    bool launches = false;
    bool work = false;  ///< Kernels, copies and sets.

    bool times_nodes() const { return work && !launches; }
    bool operator==(const Tracing&) const = default;
};

/// Chooses what to time. Every executable graph has its first launches timed node by node, and then bursts
/// of them at growing distances. Eager work is timed in stretches.
///
/// To time launches as a whole, CUPTI adds a kernel to each graph. When nodes are timed instead, it never
/// releases that kernel's place in its queue, nor any after it. So from then on each timing takes 32 bytes on
/// the GPU and 47 on the host for good, and their number has to be bounded.
class Sampler {
public:
    // The timings of the last launch of a burst are lost if another launch follows.
    static constexpr uint64_t kFirstBurst = 9;
    static constexpr uint64_t kBurst = 5;
    static constexpr uint64_t kShortBurst = 3;
    static constexpr uint64_t kFirstPause = 256;
    static constexpr uint64_t kFirstStretch = 4000;
    static constexpr uint64_t kStretch = 1000;
    static constexpr uint64_t kStretchPause = 50'000;

    /// Of launches and eager work. Past this, launches too are timed in stretches, which grow rarer.
    static constexpr uint64_t kTimingsInFull = 250'000;
    /// Past this, only a new graph gets a burst, and a short one.
    static constexpr uint64_t kNodesForAllBursts = 300'000;
    static constexpr uint64_t kMostNodes = 700'000;

    /// `timed_nodes` counts the process's node timings so far.
    Tracing for_launch(uint64_t executable, uint64_t timed_nodes);

    bool is_thinning() const { return timings_ >= kTimingsInFull; }
    bool is_out_of_nodes() const { return timed_nodes_ >= kMostNodes; }

    /// What the launch really got, which other threads can keep from being what was chosen.
    void launched(uint64_t executable, Tracing tracing);

    /// Whether to time the next piece of eager work.
    bool for_eager_work();

    void forget(uint64_t executable) { executables_.erase(executable); }

    /// Samples as if nothing had been launched yet.
    void restart();

private:
    struct Executable {
        uint64_t nodes_due = kFirstBurst;
        uint64_t until_burst = kFirstPause;
        uint64_t pause = kFirstPause;
        bool instrumented = false;
    };

    void switch_stretch();

    std::unordered_map<uint64_t, Executable> executables_;
    bool in_stretch_ = true;
    uint64_t operations_ = 0;  ///< Eager work, and launches once they are timed in stretches too.
    uint64_t next_switch_ = kFirstStretch;
    uint64_t stretch_pause_ = kStretchPause;
    uint64_t timings_ = 0;
    uint64_t timed_nodes_ = 0;
};

}  // namespace graphlens::profiler
