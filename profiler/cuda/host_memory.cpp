#include "profiler/cuda/host_memory.hpp"

#include <sys/random.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "profiler/cuda/driver.hpp"
#include "profiler/recorder/pageable_memory.hpp"

namespace graphlens::profiler {
namespace {

/// Uploads up to this size are searched for pointers. Larger ones are only hashed.
constexpr uint64_t kMostTableBytes = 64U << 10U;

struct Sample {
    bool readable = true;
    uint64_t hash = 0;
    std::vector<uint64_t> words;  ///< All of a small upload.
};

Sample read_sample(uint64_t address, uint64_t bytes) {
    // Without the seed, which is not stored, a small buffer cannot be guessed from its hash.
    static const uint64_t seed = [] {
        uint64_t random = 0;
        return getrandom(&random, sizeof(random), GRND_NONBLOCK) > 0 ? random
                                                                     : static_cast<uint64_t>(format::now());
    }();
    constexpr uint64_t kPieceBytes = 256U << 10U;
    Sample sample{.hash = seed};
    sample.words.resize((std::min(bytes, kPieceBytes) + 7) / 8);
    for (uint64_t done = 0; done < bytes && sample.readable; done += kPieceBytes) {
        const uint64_t piece = std::min(bytes - done, kPieceBytes);
        sample.readable = read_own_memory(address + done, sample.words.data(), piece);
        sample.hash = XXH3_64bits_withSeed(sample.words.data(), piece, sample.hash);
    }
    sample.words.resize(sample.readable && bytes <= kMostTableBytes ? bytes / 8 : 0);
    return sample;
}

/// Only words that CUDA knows as addresses leave the process.
std::vector<format::TableEntry> pointers_in(const Sample& sample) {
    constexpr int kMostMisses = 64;
    std::vector<format::TableEntry> pointers;
    int misses = 0;
    for (size_t i = 0; i < sample.words.size() && misses < kMostMisses; ++i) {
        const uint64_t word = sample.words[i];
        if (word >> 32U == 0 || word >> 56U != 0) continue;
        misses = residence_of(word) == Residence::pageable ? misses + 1 : 0;
        if (misses == 0) pointers.emplace_back(word, i * 8);
    }
    return pointers;
}

struct Upload {
    uint64_t uses = 0;
    uint64_t hash = 0;
    bool sampled = false;
    bool changes = false;
    bool is_table = false;

    /// Hashing costs about as much as the copy, so it thins out, and stops once the contents have changed.
    bool hash_is_due() const { return !changes && (uses <= 8 || std::has_single_bit(uses)); }
};

class Uploads {
public:
    Upload count_use(uint64_t key) {
        constexpr size_t kMostRemembered = 1U << 14U;
        const std::scoped_lock lock(mutex_);
        if (uploads_.size() >= kMostRemembered) uploads_.clear();
        Upload& upload = uploads_[key];
        ++upload.uses;
        return upload;
    }

    void store(uint64_t key, const Upload& upload) {
        const std::scoped_lock lock(mutex_);
        uploads_[key] = upload;
    }

private:
    std::mutex mutex_;
    std::unordered_map<uint64_t, Upload> uploads_;
};

Uploads& uploads() {
    static auto& state = *new Uploads;
    return state;
}

enum class Occasion : uint8_t { capture, launch, eager };

void sample_upload(ApiCall& call, uint64_t address, uint64_t bytes, Occasion occasion) {
    const bool small = bytes <= kMostTableBytes;
    const bool eager = occasion == Occasion::eager;
    if (bytes < 8 || (!small && occasion == Occasion::capture)) return;
    const uint64_t key = mix(mix(mix(0, address), bytes), static_cast<uint64_t>(eager));
    Upload upload = uploads().count_use(key);
    const bool due = small ? occasion != Occasion::launch || upload.is_table || upload.hash_is_due()
                           : upload.hash_is_due() && (!eager || upload.uses > 1);
    if (!due) return;
    const Sample sample = read_sample(address, bytes);
    const bool same = upload.sampled && upload.hash == sample.hash;
    if (small && same && occasion == Occasion::launch) return;
    const auto pointers = pointers_in(sample);
    uploads().store(key, {upload.uses, sample.hash, true, upload.changes || (upload.sampled && !same),
                          upload.is_table || !pointers.empty()});
    if (small && eager && pointers.empty()) return;
    if (!pointers.empty()) ++addresses_held;
    call.emit([&](auto& builder) {
        return format::CreateHostSampledDirect(builder, address, bytes, sample.hash, !sample.readable,
                                               &pointers);
    });
}

}  // namespace

HostCopy watch_host_copy(ApiCall& call, const Operation& operation) {
    const auto on_host = [](const CopySide& side) { return side.place == 'H' ? side.address : 0; };
    const HostCopy copy{on_host(operation.source), on_host(operation.destination), operation.bytes};
    for (const uint64_t address : {copy.source, copy.destination}) {
        if (address != 0 && residence_of(address) == Residence::pageable)
            follow_pageable(call.thread(), address, copy.bytes);
    }
    if (copy.source != 0) sample_upload(call, copy.source, copy.bytes, Occasion::capture);
    return copy;
}

void inspect_host_copy(ApiCall& call, const HostCopy& copy) {
    for (const uint64_t address : {copy.source, copy.destination}) {
        if (address != 0) check_stack_frame(call.thread(), address);
    }
    if (copy.source != 0) sample_upload(call, copy.source, copy.bytes, Occasion::launch);
}

void sample_eager_upload(ApiCall& call, uint64_t source, uint64_t bytes) {
    sample_upload(call, source, bytes, Occasion::eager);
}

}  // namespace graphlens::profiler
