#pragma once

#include <cuda.h>

namespace graphlens::profiler {

class ApiCall;

/// Records each capture that has become invalid. A call can break one and still succeed, so this follows
/// every call.
void poll_captures(ApiCall& call);

bool any_capture_is_valid();

/// Call it before the stream is destroyed.
void stop_polling_stream(CUstream stream);

/// Call it before any context is destroyed.
void stop_polling_context(CUcontext context);

}  // namespace graphlens::profiler
