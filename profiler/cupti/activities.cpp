#include "profiler/cupti/activities.hpp"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "profiler/cupti/library.hpp"
#include "profiler/recorder/recorder.hpp"

namespace graphlens::profiler {
namespace {

std::atomic<Tracing> in_force;
std::atomic<uint64_t> timed_nodes;
std::atomic<Correlate> correlation_of{nullptr};

/// A graph's later launches overwrite timestamps of the last one that had its nodes timed.
struct Overwritten {
    std::mutex mutex;
    std::unordered_map<uint64_t, uint32_t> last_traced;  ///< By executable graph.
    std::set<uint32_t> launches;
};

Overwritten& overwritten() {
    static auto& state = *new Overwritten;
    return state;
}

bool is_overwritten(uint32_t correlation) {
    const std::scoped_lock lock(overwritten().mutex);
    return overwritten().launches.contains(correlation);
}

struct TimingColumns {
    /// The trace's id of a call whose timings are good. Those of one launch come in a row.
    std::optional<uint32_t> call_of(uint32_t id) {
        if (std::exchange(latest_id, id) != id)
            latest_call = is_overwritten(id) ? std::nullopt : correlation_of.load()(id);
        return latest_call;
    }

    std::optional<uint32_t> latest_id;
    std::optional<uint32_t> latest_call;

    std::vector<uint32_t> correlation;
    std::vector<uint64_t> timing_id;
    std::vector<int64_t> start;
    std::vector<int64_t> duration;
    uint64_t previous_start = 0;
    uint64_t nodes = 0;  ///< With those that were dropped.

    template <class Activity>
    void add(const CUpti_Activity* record) {
        const auto& activity = *reinterpret_cast<const Activity*>(record);
        uint64_t id = format::kWholeLaunch;
        if constexpr (requires { activity.graphNodeId; }) id = activity.graphNodeId;
        nodes += id > format::kWholeLaunch ? 1 : 0;
        const std::optional<uint32_t> call = call_of(activity.correlationId);
        if (!call || activity.start == 0 || activity.end < activity.start) return;
        correlation.push_back(*call);
        timing_id.push_back(id);
        start.push_back(static_cast<int64_t>(activity.start - std::exchange(previous_start, activity.start)));
        duration.push_back(static_cast<int64_t>(activity.end - activity.start));
    }

    void add(const CUpti_Activity* record) {
        switch (record->kind) {
            case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: add<CUpti_ActivityKernel10>(record); break;
            case CUPTI_ACTIVITY_KIND_MEMCPY: add<CUpti_ActivityMemcpy6>(record); break;
            case CUPTI_ACTIVITY_KIND_MEMSET: add<CUpti_ActivityMemset4>(record); break;
            case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: add<CUpti_ActivityGraphTrace2>(record); break;
            default: break;
        }
    }
};

void on_buffer_requested(uint8_t** buffer, size_t* size, size_t* most_records) {
    constexpr size_t kBufferBytes = 1U << 20U;
    *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
    *size = *buffer != nullptr ? kBufferBytes : 0;
    *most_records = 0;
}

void on_buffer_completed(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/,
                         size_t valid_bytes) {
    ThreadRecorder::observe_within([&](ThreadRecorder& thread) {
        TimingColumns columns;
        for (CUpti_Activity* record = nullptr;
             cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS;)
            columns.add(record);
        timed_nodes += columns.nodes;
        thread.emit([&](auto& builder) {
            return format::CreateTimingsDirect(builder, &columns.correlation, &columns.timing_id,
                                               &columns.start, &columns.duration,
                                               settings().mode == Mode::light);
        });
        size_t dropped = 0;
        cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
        if (dropped > 0) thread.emit_gap("CUPTI dropped " + std::to_string(dropped) + " timings", false);
    });
    std::free(buffer);
}

CUptiResult switch_to(Tracing tracing) {
    const Tracing before = in_force.exchange(tracing);
    CUptiResult result = CUPTI_SUCCESS;
    const auto set = [&](CUpti_ActivityKind kind, bool on) {
        if (result == CUPTI_SUCCESS)
            result = (on ? cupti.cuptiActivityEnable : cupti.cuptiActivityDisable)(kind);
    };
    if (tracing.launches != before.launches) set(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, tracing.launches);
    for (const auto kind :
         {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
        if (tracing.work != before.work) set(kind, tracing.work);
    }
    return result;
}

}  // namespace

std::string start_activities(Tracing tracing, Correlate correlate) {
    correlation_of = correlate;
    in_force = Tracing{};
    {
        const std::scoped_lock lock(overwritten().mutex);
        overwritten().last_traced.clear();
        overwritten().launches.clear();
    }
    CUptiResult result =
        cupti.cuptiActivityRegisterTimestampCallback([] { return static_cast<uint64_t>(format::now()); });
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed);
    if (result == CUPTI_SUCCESS) result = switch_to(tracing);
    return result == CUPTI_SUCCESS ? "" : failure_text(result);
}

Tracing current_tracing() { return in_force; }

uint64_t count_of_timed_nodes() { return timed_nodes; }

void set_tracing(Tracing tracing) { switch_to(tracing); }

void note_launch(uint64_t executable, uint32_t correlation) {
    constexpr size_t kMostRemembered = 1U << 14U;
    Overwritten& state = overwritten();
    const std::scoped_lock lock(state.mutex);
    if (current_tracing().times_nodes()) {
        state.last_traced[executable] = correlation;
    } else if (const auto last = state.last_traced.extract(executable)) {
        state.launches.insert(last.mapped());
        if (state.launches.size() > kMostRemembered) state.launches.erase(state.launches.begin());
    }
}

void note_destruction(uint64_t executable) {
    const std::scoped_lock lock(overwritten().mutex);
    overwritten().last_traced.erase(executable);
}

void flush_timings(bool all) { cupti.cuptiActivityFlushAll(all ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0); }

}  // namespace graphlens::profiler
