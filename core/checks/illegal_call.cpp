#include "core/checks/check.hpp"

namespace graphlens::core::checks {
namespace {

std::string fix_for(const Trace& trace, const Call& call) {
    const std::string& api = api_of(trace, call);
    const bool pytorch = dialect_of(trace, call) == Dialect::pytorch;
    if (contains_any(api, {"Synchronize", "Query", "Memcpy", "ElapsedTime"})) {
        return pytorch ? "keep the value on the GPU and read it after replay(). Replace .item(), .cpu(), "
                         "printing, boolean masks "
                         "and branches on a tensor with operators of fixed shape, such as torch.where"
                       : "move the wait after the launch. Inside the capture, order streams with events and "
                         "copy results to "
                         "pinned memory with cudaMemcpyAsync";
    }
    if (contains_any(api, {"alloc", "Alloc", "Free"})) {
        return pytorch
                   ? "allocate and release this memory outside the capture. If this line does so only on its "
                     "first run, run "
                     "the step once before capturing"
                   : "allocate before the capture and free after the last launch, or use cudaMallocAsync and "
                     "cudaFreeAsync on "
                     "the capturing stream. If this is one-time set-up, run the step once before capturing";
    }
    return "move this call before or after the capture";
}

}  // namespace

Findings illegal_call(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const Breakage& breakage : facts.breakages) {
        const std::string name = call_name(trace, breakage.offender);
        if (breakage.kind == Breakage::Kind::illegal) {
            findings.push_back(breakage_finding(trace, breakage,
                                                name + " is not allowed during a capture, and invalidated it",
                                                fix_for(trace, breakage.offender)));
        } else if (breakage.kind == Breakage::Kind::unseen) {
            findings.push_back(breakage_finding(
                trace, breakage,
                fmt::format(
                    "the capture was already invalid at {}, through a call that the recorder cannot see",
                    name),
                "look at what runs between the last captured node and this line"));
        }
    }
    return findings;
}

}  // namespace graphlens::core::checks
