#pragma once

#include <span>
#include <vector>

#include "core/analysis/focus.hpp"

/// Ways through a trace's launches and timings that the analyses share.
namespace graphlens::core {

bool in_warm_up(const Trace& trace, const Call& call);

/// By thread, the lane that it works in. Threads that launch graphs on one stream take turns, as a training
/// loop and autograd do, and so share a lane. A lane has the number of one of its threads.
std::vector<uint32_t> lanes_of_threads(const Trace& trace);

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
