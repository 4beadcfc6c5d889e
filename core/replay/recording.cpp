#include "core/replay/recording.hpp"

#include <algorithm>

#include "core/replay/code.hpp"

namespace graphlens::core::replay {

void apply_to_recording(const format::Record& record, Order order, Trace& trace, Time& origin) {
    if (const auto* started = record.event_as_RecordingStarted()) {
        origin = started->time();
        trace.unix_start = std::clamp<int64_t>(started->unix_time(), 0, int64_t{1} << 62U);
        if (started->light()) {
            trace.gaps.push_back(
                {"recorded with --light: the GPU is timed only on request, and calls that the CUDA runtime "
                 "rejects by itself are not seen"});
        }
    } else if (const auto* resumed = record.event_as_CheckpointEnded()) {
        trace.resumed = {.order = order, .start = since(origin, resumed->time())};
    } else if (const auto* ended = record.event_as_RecordingEnded()) {
        trace.duration = since(origin, ended->time());
        trace.exit_status = ended->exit_status();
        trace.stopped_on_request = ended->stop_requested();
    }
}

}  // namespace graphlens::core::replay
