#include "core/checks/check.hpp"
#include "core/model/status.hpp"

namespace graphlens::core::checks {
namespace {

using Kind = Breakage::Kind;

std::string fix_for_thread(const Trace& trace, const Breakage& breakage) {
    if (breakage.failure != nullptr && breakage.failure->status == status::kCaptureWrongThread) {
        return "end the capture on the thread that began it, or capture in relaxed mode";
    }
    const bool on_capturing_stream =
        breakage.failure != nullptr && breakage.failure->stream == breakage.capture->stream;
    if (on_capturing_stream || breakage.capture->mode != CaptureMode::global ||
        contains_any(api_of(trace, breakage.offender), {"DeviceSynchronize", "CtxSynchronize"})) {
        return "no capture mode permits this call: make that thread wait on a stream or event of its own, or "
               "hold it back with a lock while "
               "the capture runs";
    }
    return dialect_of(trace, breakage.capture->begin) == Dialect::pytorch
               ? "capture with torch.cuda.graph(..., capture_error_mode=\"thread_local\"), or capture before "
                 "that thread starts"
               : "capture with cudaStreamCaptureModeThreadLocal, or hold that thread back while the capture "
                 "runs";
}

}  // namespace

Findings cross_thread_call(const Trace& trace, const Facts& facts) {
    Findings findings;
    for (const Breakage& breakage : facts.breakages) {
        const auto add = [&](const std::string& caller, std::string fix) {
            const std::string message = fmt::format("{} called {} during a capture, and invalidated it",
                                                    caller, call_name(trace, breakage.offender));
            findings.push_back(breakage_finding(trace, breakage, message, std::move(fix)));
        };
        if (breakage.kind == Kind::other_thread) {
            add(fmt::format("another thread, {},", thread_name(trace, breakage.offender.thread)),
                fix_for_thread(trace, breakage));
        } else if (breakage.kind == Kind::collector) {
            add("the garbage collector",
                "call gc.collect() before the capture, and keep the collector off with gc.disable() until it "
                "ends");
        } else if (breakage.kind == Kind::destructor) {
            add("a destructor",
                "keep the object alive until the capture ends, or destroy it before the capture begins");
        }
    }
    return findings;
}

}  // namespace graphlens::core::checks
