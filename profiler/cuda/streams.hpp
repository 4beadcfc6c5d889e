#pragma once

#include <cuda.h>

#include <cstdint>

#include "profiler/cuda/api_call.hpp"

namespace graphlens::profiler {

/// The handle with a null one spelled out as CU_STREAM_LEGACY or CU_STREAM_PER_THREAD.
CUstream explicit_stream(bool per_thread, CUstream stream);

/// A stream's id in the trace. It also becomes the call's stream.
uint32_t use_stream(ApiCall& call, CUstream stream);

void emit_sync(ApiCall& call, format::SyncKind kind, uint32_t stream = 0, CUevent event = nullptr);

}  // namespace graphlens::profiler
