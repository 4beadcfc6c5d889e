#pragma once

#include <atomic>

#include "runtime/codegen/disk_cache.hpp"
#include "runtime/engines/errata.hpp"
#include "runtime/gpu/cuda.hpp"
#include "runtime/model.hpp"
#include "runtime/planning/recent.hpp"
#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

struct CompiledKernel {
    Owned<cudaLibrary_t, cudaLibraryUnload> library;
    cudaKernel_t function = nullptr;
};

/// What all the execution contexts of a model share.
struct SharedState {
    /// Checks the model before it looks for a GPU.
    SharedState(ModelDefinition definition, Options chosen);

    const Options& options() const { return planner.options(); }
    void record(const std::function<void(Statistics&)>& change);
    Statistics statistics();
    /// What `decide` gave for that key, now or earlier, in this process or another. Use it under
    /// exclude_captures().
    std::string engine_choice(const std::string& key, const std::function<std::string()>& decide);

    Planner planner;
    const Errata errata;
    const DiskCache disk;
    int device = 0;
    int architecture = 0;
    std::string device_name;

    // Guarded by exclude_captures(). Kernels and weights live as long as some loaded stage holds them.
    Recent<Digest, const Stage> stages;
    std::map<Digest, std::weak_ptr<CompiledKernel>> kernels;
    std::map<Digest, std::weak_ptr<DeviceMemory>> weights;

    std::atomic<uint64_t> graph_launches;
    std::atomic<uint64_t> host_waits;

private:
    /// So that every context makes the same choice, with or without a cache on disk.
    Recent<std::string, std::string> engine_choices_{4096};
    std::mutex statistics_mutex_;
    Statistics statistics_;
};

}  // namespace graphlens::runtime
