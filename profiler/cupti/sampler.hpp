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
class Sampler {
public:
    // The timings of the last launch of a burst are lost if another launch follows.
    static constexpr uint64_t kFirstBurst = 9;
    static constexpr uint64_t kBurst = 5;
    static constexpr uint64_t kFirstPause = 256;
    static constexpr uint64_t kLongestPause = 4096;
    static constexpr uint64_t kFirstStretch = 4000;
    static constexpr uint64_t kStretch = 1000;
    static constexpr uint64_t kStretchPause = 50'000;

    Tracing for_launch(uint64_t executable);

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
    bool times_eager_work_ = true;
    uint64_t eager_work_ = 0;
    uint64_t next_switch_ = kFirstStretch;
};

}  // namespace graphlens::profiler
