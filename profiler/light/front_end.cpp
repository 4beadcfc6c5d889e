#include "profiler/light/front_end.hpp"

#include <atomic>
#include <vector>

#include "profiler/cuda/api_call.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/light/graph_watch.hpp"
#include "profiler/light/timing_window.hpp"

namespace graphlens::profiler {
namespace {

struct WrappedFunction {
    ApiFunction api;
    GraphChange change;
    bool trivial;
};

const std::vector<WrappedFunction>* functions = nullptr;

int watch(const WrappedCall& call) {
    const WrappedFunction& function = (*functions)[call.index];
    // Calls within a call are those of the driver, or of another tool.
    if (function.trivial || ApiCall::current() != nullptr) return call.run();
    static std::atomic<uint32_t> correlations{0};
    ParameterRoom room;
    if (function.api.pack != nullptr) function.api.pack(call.words.data(), room);
    ApiEvent event{function.api, room.data(), nullptr, 0};
    bool observed = false;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        observed = true;
        event.correlation = ++correlations;
        enter_timing_window(thread, event);
        driver.cuCtxGetCurrent(&event.context);
        enter_api(thread, event);
        watch_graphs_before(function.change, call.words);
    });
    const auto result = static_cast<CUresult>(call.run());
    if (!observed) return result;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        watch_graphs_after(function.change, call.words, event, result);
        exit_api(thread, event, result);
        leave_timing_window(event, result);
    });
    return result;
}

bool prepare(std::span<const char* const> symbols) {
    bool ready = false;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        if (!claim_driver(thread)) return;
        auto* table = new std::vector<WrappedFunction>;
        for (const char* symbol : symbols) {
            const ApiFunction api = make_api_function(symbol);
            table->push_back({api, graph_change_of(api.name), is_trivial(api.name)});
        }
        functions = table;
        ready = true;
    });
    return ready;
}

}  // namespace

WatchFunction attach_wrappers(std::span<const char* const> symbols) {
    static const bool ready = prepare(symbols);
    return ready ? watch : nullptr;
}

}  // namespace graphlens::profiler
