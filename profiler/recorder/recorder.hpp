#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>
#include <utility>

#include "core/format/records.hpp"
#include "profiler/recorder/prebuilt.hpp"
#include "profiler/spool/settings.hpp"
#include "profiler/spool/spool.hpp"
#include "profiler/stacks/stack_memo.hpp"
#include "profiler/stacks/stack_walk.hpp"

/// The part of the recorder that every hook shares: this process's spool, and each thread's way to write to
/// it.
namespace graphlens::profiler {

struct ProcessRecorder;

/// Starts recording this process if a collector waits for it. Safe to call again, holding no lock.
bool start_recording();

/// From now on a forked child records nothing: it inherits CUDA state that it cannot use.
void forbid_recording_in_forks();

/// These two are safe in a signal handler. There is a spool for each collector.
bool is_recording();
std::span<Spool* const> spools();

/// Counts the records of addresses that a graph may hold. A block that came and went between two is in no
/// graph.
inline std::atomic<uint64_t> addresses_held{0};

/// Only while recording.
const Settings& settings();

class ThreadRecorder {
public:
    explicit ThreadRecorder(ProcessRecorder& process);

    /// The calling thread's. Null when nothing is being recorded.
    static ThreadRecorder* current();

    /// Likewise, but null rather than making one. Safe in a signal handler.
    static ThreadRecorder* existing();

    /// While it is set, nothing of the calling thread is recorded.
    static void ignore(bool ignored);

    uint32_t id() const { return id_; }
    StackWalk& walk() { return walk_; }

    /// Walks this thread's stack and returns its id.
    uint32_t stack_here();

    /// The id of the latest walk without its `skipped` innermost frames.
    uint32_t walked_stack(size_t skipped = 0);

    /// The id of a function's name, which must be a constant.
    uint32_t name_id(const char* name);

    /// A call that this thread makes now.
    format::Call call_here(const char* api = nullptr);
    format::Call call_without_stack() const;

    /// Writes the event that `build` makes with a FlatBufferBuilder.
    template <class Build>
    void emit(const format::Call& call, Build build) {
        builder_.Clear();
        write(format::finish_record(builder_, call.thread() != 0 ? &call : nullptr, build(builder_)));
    }
    template <class Build>
    void emit(Build build) {
        emit(format::Call(), build);
    }

    FrequentRecords& frequent() { return frequent_; }
    void write(std::string_view record) const;

    void emit_gap(std::string_view message, bool hides_faults);
    void emit_allocated(const format::Call& call, format::MemoryKind kind, uint64_t address, uint64_t bytes);
    void emit_freed(const format::Call& call, format::MemoryKind kind, uint64_t address, uint64_t bytes = 0);

    /// Runs a hook's body unless the recorder itself caused the hook. Nothing that it does reaches the
    /// program: no exception and no change to errno.
    template <class Body>
    static void observe(Body body) noexcept {
        const ThreadRecorder* thread = existing();
        if (thread == nullptr || !thread->observing_) observe_within(body);
    }

    /// Likewise, whoever caused it. The recorder must not be in the middle of a record.
    template <class Body>
    static void observe_within(Body body) noexcept {
        const int saved_errno = errno;
        try {
            if (ThreadRecorder* thread = current()) {
                const bool within = std::exchange(thread->observing_, true);
                body(*thread);
                thread->observing_ = within;
            }
        } catch (const std::exception&) {
            for (Spool* spool : spools()) spool->stop = Stop::out_of_memory;
        }
        errno = saved_errno;
    }

private:
    uint32_t frame_id(const StackWalk::Frame& frame);

    ProcessRecorder& process_;
    uint32_t id_ = 0;
    bool observing_ = false;
    format::Builder builder_;
    const char* latest_name_ = nullptr;
    uint32_t latest_name_id_ = 0;
    FrequentRecords frequent_;
    StackMemo memo_;
    StackWalk walk_;
};

}  // namespace graphlens::profiler
