#include "core/checks/check.hpp"
#include "core/model/status.hpp"

namespace graphlens::core::checks {

Findings outside_dependency(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const Breakage& breakage : facts.breakages) {
        if (breakage.kind != Breakage::Kind::outside) continue;
        const auto add = [&](const char* what, const char* fix) {
            findings.push_back(breakage_finding(trace, breakage,
                                                fmt::format("{} {}, which invalidated the capture",
                                                            call_name(trace, breakage.offender), what),
                                                fix));
        };
        if (breakage.failure->status == status::kCaptureImplicit) {
            add("used the legacy stream while a blocking stream was capturing",
                "give this call the capturing stream, through its asynchronous form. If it belongs outside "
                "the graph, create the capturing "
                "stream with cudaStreamNonBlocking");
        } else if (breakage.failure->status == status::kCaptureMerge) {
            add("waited for an event of another capture",
                "capture both streams' work in one capture, by forking one stream from the other");
        } else {
            add("tied captured work to work outside the capture",
                dialect_of(trace, breakage.offender) == Dialect::pytorch
                    ? "wait for that stream before the capture begins, or fork it from the capturing stream "
                      "first. To wait on every replay, "
                      "use torch.cuda.Event(external=True)"
                    : "wait for that work before the capture begins, or fork its stream from the capturing "
                      "one first. To wait on every "
                      "launch, pass cudaEventWaitExternal");
        }
    }
    return findings;
}

}  // namespace graphlens::core::checks
