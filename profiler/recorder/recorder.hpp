#pragma once

#include <cerrno>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>

#include "core/format/records.hpp"
#include "profiler/spool/spool.hpp"
#include "profiler/stacks/stack_walk.hpp"

/// The part of the recorder that every hook shares: this process's spool, and each thread's way to write to
/// it.
namespace graphlens::profiler {

struct ProcessRecorder;

/// Starts recording this process if a collector waits for it. Safe to call again, holding no lock.
bool start_recording();

/// From now on a forked child records nothing: it inherits CUDA state that it cannot use.
void forbid_recording_in_forks();

/// This process's spool while it is being recorded, else null. Safe in a signal handler.
Spool* active_spool();

class ThreadRecorder {
public:
    explicit ThreadRecorder(ProcessRecorder& process);

    /// The calling thread's. Null when nothing is being recorded.
    static ThreadRecorder* current();

    /// Likewise, but null rather than making one. Safe in a signal handler.
    static ThreadRecorder* existing();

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

    void emit_gap(std::string_view message, bool hides_faults);
    void emit_allocated(const format::Call& call, format::MemoryKind kind, uint64_t address, uint64_t bytes);
    void emit_freed(const format::Call& call, format::MemoryKind kind, uint64_t address, uint64_t bytes = 0);

    /// Runs a hook's body unless the recorder itself caused the hook. Nothing that it does reaches the
    /// program: no exception and no change to errno.
    template <class Body>
    static void observe(Body body) noexcept {
        const int saved_errno = errno;
        ThreadRecorder* thread = nullptr;
        try {
            thread = current();
            if (thread != nullptr && !thread->observing_) {
                thread->observing_ = true;
                body(*thread);
                thread->observing_ = false;
            }
        } catch (const std::exception&) {
            if (Spool* spool = active_spool()) spool->stop = Stop::out_of_memory;
        }
        errno = saved_errno;
    }

private:
    void write(std::string_view record);
    uint32_t frame_id(const StackWalk::Frame& frame);

    ProcessRecorder& process_;
    uint32_t id_ = 0;
    bool observing_ = false;
    format::Builder builder_;
    StackWalk walk_;
};

}  // namespace graphlens::profiler
