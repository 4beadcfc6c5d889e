#pragma once

#include <span>
#include <vector>

#include "core/model/activity.hpp"

namespace graphlens::core {

/// Time over the runs of one thing. Percentiles are by nearest rank, so each is a time that was measured.
struct Times {
    uint64_t count = 0;  ///< The runs that the figures were taken from.
    Time total = 0;      ///< Of all runs: the counted ones stand for the rest.
    Time median = 0;
    Time p99 = 0;
    double share = 0;   ///< Of the total of all things of its kind: all nodes, say.
    uint64_t runs = 0;  ///< Timed or not. For what lies inside a graph, scaled from the traced launches.
    Time low = 0;       ///< With `high`, the 95% confidence interval of the median.
    Time high = 0;
    bool traced = false;  ///< Taken while single kernels were being timed, which slows everything down.

    explicit operator bool() const { return count != 0; }

    /// Lets each run stand for `factor` runs.
    void scale(double factor);
};

/// Everything but the share. Reorders `durations`.
Times summarize(std::span<Time> durations);

/// `part` over `whole`, or 0 if there is no whole.
double ratio(Time part, Time whole);

/// The runs of one thing. Traced runs are used only if there are no others.
class Samples {
public:
    void add(Time duration, bool traced) { (traced ? traced_ : untraced_).push_back(duration); }
    void add(GpuSpan span, bool traced) { span ? add(span.duration(), traced) : add_untimed(); }
    void add_untimed() { ++untimed_; }

    Times best();
    Times traced_only();

private:
    Times scaled(std::vector<Time>& durations);

    std::vector<Time> untraced_;
    std::vector<Time> traced_;
    uint64_t untimed_ = 0;
};

}  // namespace graphlens::core
