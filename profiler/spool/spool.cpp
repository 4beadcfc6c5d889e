#include "profiler/spool/spool.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace graphlens::profiler {
namespace {

Spool* map_spool(int file) {
    void* memory = mmap(nullptr, sizeof(Spool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    return memory == MAP_FAILED ? nullptr : static_cast<Spool*>(memory);
}

/// Growing a file past this limit would raise SIGXFSZ in the watched program.
bool within_file_size_limit() {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof(Spool);
}

// While they wait, threads make system calls directly: libc's own are points at which they are cancelled.
bool is_locked(const std::string& folder) {
    const auto descriptor =
        static_cast<int>(syscall(SYS_openat, AT_FDCWD, folder.c_str(), O_RDONLY | O_CLOEXEC));
    if (descriptor < 0) return errno != ENOENT;
    const bool locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0;
    syscall(SYS_close, descriptor);
    return locked;
}

}  // namespace

Spool* Spool::create(const std::string& folder) {
    std::string path = folder + "/XXXXXX";
    const int file = mkostemp(path.data(), O_CLOEXEC);
    if (file < 0) return nullptr;
    // With its blocks reserved, a full disk cannot turn a store into SIGBUS.
    const bool reserved = within_file_size_limit() && posix_fallocate(file, 0, sizeof(Spool)) == 0;
    Spool* spool = reserved ? map_spool(file) : nullptr;
    if (spool != nullptr) spool->process = getpid();
    // A spool that is too short tells the collector that this process is missing.
    const bool truthful = spool != nullptr || ftruncate(file, 0) == 0;
    ::close(file);
    return truthful && std::rename(path.c_str(), (path + std::string(kSpoolExtension)).c_str()) == 0
               ? spool
               : nullptr;
}

Spool* Spool::open(const std::filesystem::path& file) {
    const int descriptor = ::open(file.c_str(), O_RDWR | O_CLOEXEC);
    if (descriptor < 0) return nullptr;
    struct stat status{};
    const bool whole = fstat(descriptor, &status) == 0 && status.st_size == sizeof(Spool);
    Spool* spool = whole ? map_spool(descriptor) : nullptr;
    ::close(descriptor);
    return spool;
}

void Spool::close() { munmap(this, sizeof(Spool)); }

bool Spool::write(std::string_view bytes, const std::string& folder) {
    constexpr timespec kPause = {0, 1'000'000};
    constexpr int kMostPauses = 30'000;
    int pauses = 0;
    uint64_t position = written.load(std::memory_order_relaxed);
    while (!bytes.empty()) {
        if (stop.load(std::memory_order_relaxed) != Stop::running) return false;
        const size_t room = kRingBytes - (position - consumed.load(std::memory_order_acquire));
        const size_t offset = position % kRingBytes;
        const size_t count = std::min({bytes.size(), room, kRingBytes - offset});
        if (count == 0) {
            if (++pauses > kMostPauses || !is_locked(folder)) stop = Stop::collector_stalled;
            syscall(SYS_nanosleep, &kPause, nullptr);
            continue;
        }
        std::memcpy(ring.data() + offset, bytes.data(), count);
        bytes.remove_prefix(count);
        position += count;
        written.store(position, std::memory_order_release);
        pauses = 0;
    }
    // Or else the next writer's lock would wait for these lines to come from memory.
    for (size_t ahead = 64; ahead <= 384; ahead += 64)
        __builtin_prefetch(&ring[(position + ahead) % kRingBytes], 1);

    return true;
}

void Spool::drain(std::string& bytes) {
    const uint64_t position = consumed.load(std::memory_order_relaxed);
    const size_t count = std::min<uint64_t>(written.load(std::memory_order_acquire) - position, kRingBytes);
    const size_t offset = position % kRingBytes;
    const size_t before_wrap = std::min(count, kRingBytes - offset);
    bytes.append(ring.data() + offset, before_wrap).append(ring.data(), count - before_wrap);
    consumed.store(position + count, std::memory_order_release);
}

}  // namespace graphlens::profiler
