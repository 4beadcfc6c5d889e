#include "core/checks/check.hpp"

namespace graphlens::core::checks {

Findings unjoined_stream(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const Breakage& breakage : facts.breakages) {
        if (breakage.kind != Breakage::Kind::unjoined) continue;
        const Capture& capture = *breakage.capture;
        const Finding unplaced = breakage_finding(
            trace, breakage, "a stream forked from the capture and never rejoined it",
            dialect_of(trace, capture.begin) == Dialect::pytorch
                ? "before the capture ends, call torch.cuda.current_stream().wait_stream(side) after the "
                  "side stream's last work"
                : "record an event after the forked stream's last work, and make the capturing stream wait "
                  "for it before the capture ends");
        const bool any_with_work = std::ranges::any_of(
            capture.forks, [](const Fork& fork) { return !fork.joined && fork.last_work; });
        const size_t earlier = findings.size();
        for (const Fork& fork : capture.forks) {
            if (fork.joined || (any_with_work && !fork.last_work)) continue;
            Finding& finding = findings.emplace_back(unplaced);
            finding.evidence[0].role = "end";
            if (fork.last_work)
                finding.evidence.insert(finding.evidence.begin(),
                                        {"work", "its last work, which nothing waits for", fork.last_work});
            finding.evidence.insert(finding.evidence.begin(),
                                    {"fork", "the stream entered the capture here", fork.wait});
        }
        if (findings.size() == earlier) findings.push_back(unplaced);
    }
    return findings;
}

}  // namespace graphlens::core::checks
