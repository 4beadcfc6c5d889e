#include "core/checks/support/breakage.hpp"

#include <algorithm>

#include "core/checks/support/facts.hpp"
#include "core/checks/support/phrases.hpp"
#include "core/checks/support/set_up.hpp"
#include "core/model/stack_queries.hpp"
#include "core/model/status.hpp"
#include "core/support/symbols.hpp"
#include "core/support/text.hpp"

namespace graphlens::core::checks {
namespace {

using Kind = Breakage::Kind;

bool same_call(const Call& left, const Call& right) {
    return left.thread == right.thread && left.start == right.start;
}

/// The recorder asks for a capture's status after every call, so the call at which it was found broken is the
/// offender, unless another thread's call was under way, or that thread could not ask.
const Failure* find_offender(const Trace& trace, const Capture& capture, const Call& moment) {
    constexpr Time kSlack = 1'000'000;
    constexpr Order kLateRecords = 1000;
    const bool seen_by_all = trace.streams[capture.stream].kind != StreamKind::per_thread;
    const Failure* own = nullptr;
    const Failure* other = nullptr;
    for (const Failure& failure :
         rows_between(trace.failures, capture.begin.order, moment.order + kLateRecords)) {
        if (process_of(trace, failure.call) != process_of(trace, moment)) continue;
        if (same_call(failure.call, moment)) {
            own = &failure;
        } else if (other == nullptr && status::breaks_capture(failure.status) &&
                   failure.call.thread != moment.thread && failure.call.start <= moment.end &&
                   (!seen_by_all || failure.call.end + kSlack >= moment.start)) {
            other = &failure;
        }
    }
    return other == nullptr || (own != nullptr && status::breaks_capture(own->status)) ? own : other;
}

Kind classify(const Trace& trace, const Breakage& breakage, const SetUpJudge& set_up) {
    const Capture& capture = *breakage.capture;
    switch (breakage.failure != nullptr ? breakage.failure->status : 0) {
        case status::kCaptureInvalidated: return Kind::unseen;
        case status::kCaptureUnjoined: return Kind::unjoined;
        case status::kCaptureWrongThread: return Kind::other_thread;
        case status::kCaptureMerge:
        case status::kCaptureIsolation:
        case status::kCaptureImplicit: return Kind::outside;
        default: break;
    }
    if (in_garbage_collector(trace, breakage.offender)) return Kind::collector;
    const std::vector<FrameId> frames = frames_below(trace, breakage.offender, capture.begin);
    const auto any_function = [&](auto matches) {
        return std::ranges::any_of(frames, [&](FrameId frame) {
            return matches(short_function_name(trace.frames[frame].function));
        });
    };
    // PyTorch runs the backward pass of the capturing thread on a thread of its own.
    if (!capture.involves(breakage.offender.thread) && !any_function([](const std::string& name) {
            return name.starts_with("torch::autograd::Engine::");
        })) {
        return Kind::other_thread;
    }
    if (set_up.is_set_up(breakage.offender, capture, frames)) return Kind::set_up;
    const auto destroys = [](const std::string& name) {
        return contains_any(name, {"~"}) || name == "__del__";
    };
    return any_function(destroys) ? Kind::destructor : Kind::illegal;
}

}  // namespace

std::vector<Breakage> find_breakages(const Trace& trace) {
    std::vector<Breakage> breakages;
    for (const Capture& capture : trace.captures) {
        if (!capture.found_broken && (capture.end_status == 0 || status::is_gpu_fault(capture.end_status)))
            continue;
        const Call& moment = capture.found_broken ? capture.found_broken : capture.end;
        const Failure* failure = find_offender(trace, capture, moment);
        breakages.push_back({Kind::illegal, &capture, failure != nullptr ? failure->call : moment, failure});
    }
    if (breakages.empty()) return breakages;
    const SetUpJudge set_up(trace);
    for (Breakage& breakage : breakages) breakage.kind = classify(trace, breakage, set_up);
    return breakages;
}

Finding breakage_finding(const Trace& trace, const Breakage& breakage, std::string message, std::string fix) {
    const Capture& capture = *breakage.capture;
    const std::string outcome = breakage.failure != nullptr ? failure_words(*breakage.failure)
                                                            : "succeeded, and left the capture invalid";
    Finding finding{
        .message = std::move(message),
        .fix = std::move(fix),
        .evidence = {{"offender", call_name(trace, breakage.offender) + " " + outcome, breakage.offender},
                     capture_began(capture)},
        .graph = capture.graph};
    if (capture.end && !same_call(capture.end, breakage.offender)) {
        finding.evidence.push_back({"end", "the capture ended here, with no graph", capture.end});
    }
    return finding;
}

}  // namespace graphlens::core::checks
