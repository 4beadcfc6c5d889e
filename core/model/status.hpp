#pragma once

/// The CUDA error codes that the checks tell apart. The runtime and the driver give them the same numbers.
namespace graphlens::core::status {

inline constexpr int kInvalidValue = 1;
inline constexpr int kInvalidHandle = 400;
inline constexpr int kCaptureUnsupported = 900;
inline constexpr int kCaptureInvalidated = 901;
inline constexpr int kCaptureMerge = 902;
inline constexpr int kCaptureUnjoined = 904;
inline constexpr int kCaptureIsolation = 905;
inline constexpr int kCaptureImplicit = 906;
inline constexpr int kCapturedEvent = 907;
inline constexpr int kCaptureWrongThread = 908;

/// An error by which a call invalidates a capture, rather than finding it invalid.
inline bool breaks_capture(int status) {
    return status >= kCaptureUnsupported && status <= kCaptureWrongThread && status != kCaptureInvalidated;
}

/// An error that running work raised, after which the context is unusable.
inline bool is_gpu_fault(int status) {
    return status == 700 || status == 702 || status == 710 || (status >= 714 && status <= 719);
}

}  // namespace graphlens::core::status
