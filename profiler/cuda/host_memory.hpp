#pragma once

#include <cstdint>

#include "profiler/cuda/api_call.hpp"

/// The host side of copies: whether it still exists, whether it changes, and which pointers it holds.
namespace graphlens::profiler {

struct HostCopy {
    uint64_t source = 0;  ///< 0 for a side that is not on the host.
    uint64_t destination = 0;
    uint64_t bytes = 0;

    explicit operator bool() const { return source != 0 || destination != 0; }
};

/// Starts to follow the host sides of a node's operation. Call it before recording the node.
HostCopy watch_host_copy(ApiCall& call, const Operation& operation);

/// Records what has become of them. Call it before recording a launch.
void inspect_host_copy(ApiCall& call, const HostCopy& copy);

void sample_eager_upload(ApiCall& call, uint64_t source, uint64_t bytes);

}  // namespace graphlens::profiler
