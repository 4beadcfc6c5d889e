#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

/// Tells one-time set-up, which a warm-up would have done, from a call that every step makes.
class SetUpJudge {
public:
    explicit SetUpJudge(const Trace& trace);

    /// `frames` are the call's own below the function that began the capture.
    bool is_set_up(const Call& call, const Capture& capture, std::span<const FrameId> frames) const;

private:
    /// What became of the driver's allocations from one line.
    struct History {
        std::vector<BufferId> buffers;
        size_t most_uses = 0;  ///< How often one other line has used any one of them.
    };

    const Trace& trace_;
    std::map<std::string, History> by_place_;
};

}  // namespace graphlens::core::checks
