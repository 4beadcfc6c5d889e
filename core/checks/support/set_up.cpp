#include "core/checks/support/set_up.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/model/stack_queries.hpp"
#include "core/support/symbols.hpp"
#include "core/support/text.hpp"

namespace graphlens::core::checks {
namespace {

std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return text;
}

bool creates_handle(const Frame& frame) {
    return starts_with_any(
        frame.function,
        {"cublasCreate", "cublasLtCreate", "cudnnCreate", "cusolverDnCreate", "cusolverSpCreate",
         "cusparseCreate", "cufftPlan", "cufftMakePlan", "cufftXtMakePlan", "curandCreateGenerator",
         "curandGenerateSeeds", "cutensorCreate", "ncclCommInit"});
}

bool tunes_or_compiles(const Frame& frame) {
    return contains_any(lower_case(short_function_name(frame.function)),
                        {"autotun", "cudnnfind", "cudnn_convolution", "lazy_init", "lazyinit", "_init_group",
                         "_infer_parameters", "call_once", "pthread_once"}) ||
           contains_any(frame.file, {"/triton/runtime/autotuner", "/triton/compiler/",
                                     "/_dynamo/convert_frame", "/_inductor/compile_fx"});
}

/// The program's own name for the function, or the line itself, says that it does not always run.
bool reads_as_set_up(const Frame& frame) {
    if (frame.owner == Owner::platform) return false;
    const std::string qualified = lower_case(short_function_name(frame.function));
    const std::string name = qualified.substr(qualified.rfind(':') + 1);
    return contains_any(name, {"lazy", "ensure", "once", "setup", "set_up", "workspace", "handle_for",
                               "get_handle", "gethandle", "get_or_", "getor", "instance", "reserve", "grow",
                               "tune", "_init", "initiali"}) ||
           starts_with_any(name, {"init"}) ||
           starts_with_any(frame.source_text, {"static ", "if (!", "if(!"}) ||
           contains_any(frame.source_text, {"== nullptr)", "== NULL)", " is None:"});
}

}  // namespace

SetUpJudge::SetUpJudge(const Trace& trace) : trace_(trace) {
    std::map<BufferId, History*> histories;
    for (const BufferId id : trace.buffers.ids()) {
        const Buffer& buffer = trace.buffers[id];
        if (is_block(buffer.kind) || !buffer.allocated.api) continue;
        History& history = by_place_[place_of(trace, buffer.allocated) + api_of(trace, buffer.allocated)];
        history.buffers.push_back(id);
        histories[id] = &history;
    }
    std::map<std::pair<BufferId, FrameId>, size_t> uses;
    for (const Work& work : trace.work) {
        BufferId previous;
        for (const Use& use : trace.operations[work.operation].uses) {
            const auto history = histories.find(use.buffer);
            if (history == histories.end() || std::exchange(previous, use.buffer) == use.buffer) continue;
            history->second->most_uses =
                std::max(history->second->most_uses, ++uses[{use.buffer, shown_frame(trace, work.call)}]);
        }
    }
}

bool SetUpJudge::is_set_up(const Call& call, const Capture& capture, std::span<const FrameId> frames) const {
    const auto any_frame = [&](auto matches) {
        return std::ranges::any_of(frames, [&](FrameId frame) { return matches(trace_.frames[frame]); });
    };
    if (any_frame(tunes_or_compiles)) return true;
    if (const auto found = by_place_.find(place_of(trace_, call) + api_of(trace_, call));
        found != by_place_.end()) {
        const Buffer* latest = nullptr;
        for (const BufferId id : found->second.buffers) {
            if (trace_.buffers[id].allocated.order < capture.begin.order) latest = &trace_.buffers[id];
        }
        // What this line made before was given back, so it is made anew each time.
        if (latest != nullptr && !latest->live_at(capture.begin.order)) return false;
        if (latest != nullptr && found->second.most_uses > 1) return true;
    }
    if (any_frame(creates_handle)) return true;
    const bool allocates =
        contains_any(api_of(trace_, call), {"alloc", "Alloc", "Free", "Create", "Register", "Load"});
    return allocates && any_frame(reads_as_set_up);
}

}  // namespace graphlens::core::checks
