#pragma once

#include <sched.h>

#include <atomic>

#include "core/format/records.hpp"

namespace graphlens::profiler {

/// Keeps CUPTI from being switched under another thread's call. Calls may wait for each other through the
/// GPU, so nobody waits here for long.
class Gate {
public:
    void enter() {
        if ((inside_.fetch_add(1) & kClosed) == 0) return;
        for (const int64_t began = format::now();
             (inside_.load() & kClosed) != 0 && format::now() - began < kLongestWait;)
            sched_yield();
    }
    void leave() { inside_.fetch_sub(1); }

    /// Runs `body` if no call is inside, or, with `insist`, soon anyway. Returns whether it did.
    template <class Body>
    bool alone(Body body, bool insist = false) {
        const int64_t began = format::now();
        for (unsigned empty = 0; !inside_.compare_exchange_strong(empty, kClosed); empty = 0) {
            if (!insist) return false;
            if (format::now() - began > kLongestWait && (inside_.fetch_or(kClosed) & kClosed) == 0) break;
            sched_yield();
        }
        body();
        inside_.fetch_and(~kClosed);
        return true;
    }

private:
    static constexpr unsigned kClosed = 1U << 31U;
    static constexpr int64_t kLongestWait = 500'000'000;

    std::atomic<unsigned> inside_{0};
};

}  // namespace graphlens::profiler
