#include "profiler/light/timing_window.hpp"

#include <cupti_driver_cbid.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "profiler/cuda/captures.hpp"
#include "profiler/cuda/executables.hpp"
#include "profiler/cupti/activities.hpp"
#include "profiler/cupti/gate.hpp"
#include "profiler/cupti/library.hpp"

namespace graphlens::profiler {
namespace {

constexpr uint64_t kLaunchesOnRequest = 100;
constexpr uint64_t kLaunchesOfGrace = 16;

struct Window {
    Gate gate;
    std::atomic<uint64_t> launches{0};
    std::atomic<uint64_t> last_timed{0};
    std::atomic<CUpti_SubscriberHandle> subscriber{nullptr};
    std::mutex attaching;
    std::mutex correlating;
    std::unordered_map<uint32_t, uint32_t> correlations;  ///< From CUPTI's to the trace's.
};

Window& window() {
    static auto& state = *new Window;
    return state;
}

/// The trace's id of the launch that this thread is making, if it is to be timed.
thread_local uint32_t timed_launch = 0;

void on_launch(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
               const void* data) noexcept {
    const auto* call = static_cast<const CUpti_CallbackData*>(data);
    if (call == nullptr || call->callbackSite != CUPTI_API_ENTER || call->functionParams == nullptr) return;
    ThreadRecorder::observe([&](ThreadRecorder& /*thread*/) {
        note_launch(*static_cast<const uint64_t*>(call->functionParams), call->correlationId);
        const std::scoped_lock lock(window().correlating);
        if (timed_launch != 0) window().correlations[call->correlationId] = timed_launch;
    });
}

std::optional<uint32_t> correlate(uint32_t id) {
    const std::scoped_lock lock(window().correlating);
    const auto found = window().correlations.find(id);
    return found != window().correlations.end() ? std::optional(found->second) : std::nullopt;
}

void attach(ThreadRecorder& thread) {
    const std::unique_lock lock(window().attaching, std::try_to_lock);
    if (!lock || window().subscriber != nullptr) return;
    CUpti_SubscriberHandle subscriber = nullptr;
    std::string obstacle = any_graph_is_for_device_launch()
                               ? "attaching CUPTI can crash a program whose kernels launch graphs"
                               : subscribe(subscriber, on_launch);
    if (obstacle.empty()) {
        for (const auto id :
             {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz})
            cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        window().subscriber = subscriber;
        obstacle = start_activities({.work = true}, correlate);
        static_cast<void>(std::atexit([] {
            if (is_recording() && window().subscriber.exchange(nullptr) != nullptr) flush_timings(true);
        }));
    }
    if (obstacle.empty()) return;
    window().last_timed = 0;
    thread.emit_gap("the launches that were asked for were not timed, because " + obstacle, false);
}

/// It waits for the GPU, which would break a capture.
void detach() {
    if (any_capture_is_valid() || any_graph_is_for_device_launch() || window().subscriber == nullptr) return;
    driver.cuCtxSynchronize();
    flush_timings(true);
    cupti.cuptiUnsubscribe(window().subscriber.exchange(nullptr));
    cupti.cuptiFinalize();
    const std::scoped_lock lock(window().correlating);
    window().correlations.clear();
}

void before_launch(ThreadRecorder& thread, uint32_t correlation) {
    const uint64_t launch = ++window().launches;
    const auto extend = [](uint64_t last) {
        window().last_timed = std::max(window().last_timed.load(), last);
    };
    if (launch == settings().timed_launches.first) extend(settings().timed_launches.last);
    for (Spool* spool : spools()) {
        if (spool->timing_requested && spool->timing_requested.exchange(false))
            extend(launch + kLaunchesOnRequest - 1);
    }
    const bool timed = launch <= window().last_timed;
    if (timed && window().subscriber == nullptr && !any_capture_is_valid()) attach(thread);
    timed_launch = timed ? correlation : 0;
    // Switching off costs each graph its last timings, so it waits for a chance to detach instead.
    const Tracing wanted{.work = launch <= window().last_timed + kLaunchesOfGrace};
    if (window().subscriber != nullptr && wanted != current_tracing())
        window().gate.alone([&] {
            if (window().subscriber != nullptr) set_tracing(wanted);
        });
}

}  // namespace

void enter_timing_window(ThreadRecorder& thread, const ApiEvent& event) {
    if (event.function.role == Role::graph_launch) before_launch(thread, event.correlation);
    window().gate.enter();
}

void leave_timing_window(const ApiEvent& event, CUresult result) {
    window().gate.leave();
    // The program has just waited for the GPU, so one more wait disturbs it least.
    const bool waited = event.function.role == Role::host_wait && result == CUDA_SUCCESS;
    if (waited && window().subscriber != nullptr && window().launches >= window().last_timed)
        window().gate.alone(detach);
}

}  // namespace graphlens::profiler
