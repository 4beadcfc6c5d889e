#pragma once

#include <span>
#include <vector>

#include "core/analysis/focus.hpp"

/// Ways through a trace's launches, eager work and timings that the analyses share.
namespace graphlens::core {

bool in_warm_up(const Trace& trace, const Call& call);

/// One pass through an eager segment.
struct EagerRun {
    SegmentId segment;
    std::vector<WorkId> work;  ///< Never empty.
    GpuSpan gpu;               ///< Of the work that was timed.
    bool whole = true;         ///< All of it was timed.
    bool named = false;        ///< The program marks the segment with a range.
};

/// The runs of all eager segments, without warm-up. A segment that the program names runs once for each
/// of its ranges. An inferred one runs from one graph launch of its process to the next.
std::vector<EagerRun> eager_runs(const Trace& trace, const Focus& focus = {});

/// By WorkId, how long each piece of eager work took on the GPU. Work that was not timed gets the median of
/// the timed work that is most like it, or 0 if none was timed.
std::vector<Time> estimate_eager_work(const Trace& trace);

/// Finds the rows of Trace::timings that belong to a launch. Those of overlapping launches are interleaved.
class RowsByLaunch {
public:
    struct Stretch {
        uint32_t begin = 0;
        uint32_t end = 0;
    };

    explicit RowsByLaunch(const Trace& trace);

    std::span<const Stretch> of(LaunchId launch) const {
        return std::span(stretches_)
            .subspan(first_[launch.index], first_[launch.index + 1] - first_[launch.index]);
    }

    template <class Visit>
    void for_each(LaunchId launch, Visit visit) const {
        for (const Stretch& stretch : of(launch)) {
            for (uint32_t row = stretch.begin; row < stretch.end; ++row) visit(row);
        }
    }

private:
    std::vector<uint32_t> first_;
    std::vector<Stretch> stretches_;
};

}  // namespace graphlens::core
