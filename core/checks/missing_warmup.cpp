#include "core/checks/check.hpp"

namespace graphlens::core::checks {

Findings missing_warmup(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const Breakage& breakage : facts.breakages) {
        if (breakage.kind != Breakage::Kind::set_up) continue;
        findings.push_back(
            breakage_finding(trace, breakage,
                             fmt::format("one-time set-up ran inside the capture, and its {} invalidated it",
                                         call_name(trace, breakage.offender)),
                             "run the same step once before capturing, with the same shapes, on the same "
                             "thread and on the stream that will be captured"));
    }
    return findings;
}

}  // namespace graphlens::core::checks
