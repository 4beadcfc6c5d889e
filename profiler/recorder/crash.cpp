#include "profiler/recorder/crash.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "profiler/recorder/recorder.hpp"

namespace graphlens::profiler {
namespace {

/// Hands out one static block: the heap may be what broke.
class StaticAllocator : public flatbuffers::Allocator {
public:
    uint8_t* allocate(size_t /*size*/) override { return room_.data(); }
    void deallocate(uint8_t* /*block*/, size_t /*size*/) override {}

private:
    alignas(8) std::array<uint8_t, Spool::kCrashBytes> room_{};
};

struct CrashWriter {
    StaticAllocator allocator;
    StackWalk spare_walk;  ///< For a thread that was never recorded.
    std::array<flatbuffers::Offset<format::FrameDefined>, 256> frames;
};
CrashWriter* crash_writer = nullptr;

void write_crash(int signal) {
    constexpr size_t kRoomForOneFrame = 32U << 10U;
    ThreadRecorder* thread = ThreadRecorder::existing();
    StackWalk& walk = thread != nullptr ? thread->walk() : crash_writer->spare_walk;
    walk.walk();
    format::Builder builder(Spool::kCrashBytes, &crash_writer->allocator);
    size_t count = 0;
    for (const StackWalk::Frame& frame : walk.frames()) {
        if (count == crash_writer->frames.size() || builder.GetSize() + kRoomForOneFrame > Spool::kCrashBytes)
            break;
        crash_writer->frames[count++] = walk.describe(builder, frame);
    }
    const int64_t time = format::now();
    const format::Call call(time, time, thread != nullptr ? thread->id() : 0, 0, 0);
    const auto frames = builder.CreateVector(crash_writer->frames.data(), count);
    const std::string_view record =
        format::finish_record(builder, &call, format::CreateCrashed(builder, signal, frames));
    for (Spool* spool : spools()) {
        std::ranges::copy(record, spool->crash.begin());
        spool->crash_bytes = static_cast<uint32_t>(record.size());
    }
}

void on_fatal_signal(int signal) {
    static std::atomic_flag written;
    if (is_recording() && !written.test_and_set()) write_crash(signal);
    // The signal is blocked until this returns, and then kills the process at the place that it struck.
    struct sigaction action{};
    action.sa_handler = SIG_DFL;
    sigaction(signal, &action, nullptr);
    static_cast<void>(raise(signal));
}

}  // namespace

void install_crash_handlers() {
    crash_writer = new CrashWriter;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
        struct sigaction action{};
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
        action.sa_handler = on_fatal_signal;
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace graphlens::profiler
