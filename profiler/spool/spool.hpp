#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

/// A spool carries one process's records to the collector. It is a ring of bytes in a mapped file, so what
/// was written outlives the process.
namespace graphlens::profiler {

inline constexpr std::string_view kSpoolExtension = ".spool";

/// Why a recorder stopped before its process did.
enum class Stop : uint8_t { running, collector_stalled, out_of_memory };

struct Spool {
    static constexpr size_t kRingBytes = 16U << 20U;
    static constexpr size_t kCrashBytes = 256U << 10U;

    pid_t process;
    std::atomic<Stop> stop;
    std::atomic<uint32_t> crash_bytes;
    std::atomic<bool> timing_requested;  ///< By the collector, of a recorder in light mode.
    alignas(64) std::atomic<uint64_t> written;
    alignas(64) std::atomic<uint64_t> consumed;
    /// One record, outside the ring because a signal can strike in the middle of a write.
    alignas(64) std::array<char, kCrashBytes> crash;
    std::array<char, kRingBytes> ring;

    /// Makes this process's spool, which stays mapped. Returns null if there is no room for it.
    static Spool* create(const std::string& folder);

    /// Maps another process's spool, or returns null.
    static Spool* open(const std::filesystem::path& file);
    void close();

    /// Appends bytes, waiting for room while the collector reads. It holds a lock on `folder` for as long as
    /// it lives. One thread at a time. After a failure the spool takes no more.
    bool write(std::string_view bytes, const std::string& folder);

    /// Moves everything written so far to the end of `bytes`.
    void drain(std::string& bytes);
};

}  // namespace graphlens::profiler
