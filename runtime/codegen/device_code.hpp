#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// The CUDA C++ that is written by hand. NVRTC compiles it, so that the build needs no device compiler.
namespace graphlens::runtime::device_code {

/// Under programmatic dependent launch a kernel starts early. Until it has called await_inputs(), it may
/// touch only constants.
inline constexpr std::string_view kOverlap = R"(
__device__ __forceinline__ void await_inputs() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}
// Brings a constant into the L2 cache: each thread of the grid asks for its share of the lines.
template <unsigned lines, unsigned threads> __device__ __forceinline__ void prefetch(const void* constant) {
    const unsigned first = blockIdx.x * blockDim.x + threadIdx.x;
    _Pragma("unroll 1") for (unsigned line = first; line < lines; line += threads)
        asm volatile("prefetch.global.L2 [%0];" :: "l"(static_cast<const char*>(constant) + line * 128));
}
)";

/// Storage types and the operations of runtime/ir/arithmetic.hpp that C++ lacks or leaves undefined.
inline constexpr std::string_view kPrelude = R"(
using i64 = long long;
using u64 = unsigned long long;
#define INLINE __device__ __forceinline__
struct Half {
    unsigned short bits;
    Half() = default;
    INLINE Half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
    INLINE operator float() const { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
};
struct BFloat {
    unsigned short bits;
    BFloat() = default;
    INLINE BFloat(float x) {
        const unsigned word = __float_as_uint(x);
        bits = x != x ? 0x7fc0 : (word + 0x7fff + (word >> 16 & 1)) >> 16;
    }
    INLINE operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};
template <class To, class From> INLINE To bits_as(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
template <class T, int width> struct Vector { T elements[width]; };
// A vector's bytes, as the widest accesses that move them.
template <int bytes> struct Accesses { uint4 parts[bytes / 16]; };
template <> struct Accesses<8> { uint2 part; };
template <> struct Accesses<4> { unsigned part; };
template <> struct Accesses<2> { unsigned short part; };
template <int width, class T> INLINE Vector<T, width> load_vector(const T* first) {
    return bits_as<Vector<T, width>>(*reinterpret_cast<const Accesses<width * sizeof(T)>*>(first));
}
template <class T, int width> INLINE void store_vector(T* first, Vector<T, width> vector) {
    *reinterpret_cast<Accesses<sizeof vector>*>(first) = bits_as<Accesses<sizeof vector>>(vector);
}
template <class T> INLINE T least(T a, T b) { return a < b || a != a ? a : b; }
template <class T> INLINE T most(T a, T b) { return a > b || a != a ? a : b; }
#if __CUDA_ARCH__ >= 800
template <> INLINE float least(float a, float b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
template <> INLINE float most(float a, float b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#endif
template <class T> INLINE bool negates(T b) { return T(-1) < T(0) && b == T(-1); }
template <class T> INLINE T divide(T a, T b) { return b == 0 || negates(b) ? T(u64(a) * u64(b)) : T(a / b); }
template <class T> INLINE T rest(T a, T b) { return b == 0 || negates(b) ? T(0) : T(a % b); }
template <class T> INLINE T shift_left(T a, T b) { return u64(b) < 64 ? T(u64(a) << b) : T(0); }
template <class T> INLINE T shift_right(T a, T b) { return u64(b) < 8 * sizeof(T) ? T(a >> b) : T(a < T(0) ? -1 : 0); }
template <class T> INLINE T raise(T base, T exponent) {
    if (exponent < T(0) && base != 1 && !negates(base)) return 0;
    u64 result = 1, square = base;
    for (u64 n = exponent; n != 0; n /= 2, square *= square) result *= n % 2 ? square : 1;
    return T(result);
}
template <class T> INLINE i64 saturate_signed(T x) { return x != x ? 0 : i64(x); }
template <class T> INLINE u64 saturate_unsigned(T x) { return x != x ? 0 : u64(x); }

INLINE float quick_exp2(float x) { asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
INLINE float quick_exp(float x) { return quick_exp2(x * 1.44269504f); }
INLINE float quick_inverse(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
// Both are within 1e-6 of the truth. The polynomial is fitted to log2(1 - erf(t)).
INLINE float quick_tanh(float x) { return 1 - 2 * quick_inverse(quick_exp2(x * 2.88539008f) + 1); }
INLINE float quick_erf(float x) {
    const float t = least(fabsf(x), 4.f);
    return copysignf(1 - quick_exp2(t * (-1.62788904f + t * (-0.918509364f + t * (-0.148665637f + t * (0.029590046f - t * 0.00294415886f))))), x);
}

// Every one of the lanes gets the same total. Each reduction has its own Combine, and so its own `totals`.
template <int lanes, class T, class Combine> INLINE T across_lanes(T x, Combine combine) {
    for (int gap = lanes < 32 ? lanes / 2 : 16; gap > 0; gap /= 2) x = combine(x, T(__shfl_xor_sync(~0u, +x, gap)));
    if constexpr (lanes > 32) {
        __shared__ T totals[lanes / 32];
        if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = x;
        __syncthreads();
        x = totals[0];
        for (int warp = 1; warp < lanes / 32; ++warp) x = combine(x, totals[warp]);
    }
    return x;
}

// Buffers are padded to whole words, so the word around a narrow element belongs to the same buffer.
template <class Word, class T, class Change> INLINE void update(T* element, Change change) {
    Word* word = reinterpret_cast<Word*>(u64(element) / sizeof(Word) * sizeof(Word));
    const int offset = u64(element) % sizeof(Word);
    for (Word old = *word;;) {
        Word next = old;
        T value;
        memcpy(&value, reinterpret_cast<char*>(&next) + offset, sizeof value);
        value = change(value);
        memcpy(reinterpret_cast<char*>(&next) + offset, &value, sizeof value);
        const Word seen = atomicCAS(word, old, next);
        if (seen == old) return;
        old = seen;
    }
}
)";

/// The argument of kCopy, which gives each copy one row of its grid.
struct Copies {
    static constexpr size_t kCapacity = 16;
    struct Copy {
        const void* from = nullptr;
        void* to = nullptr;
        uint64_t bytes = 0;
    };
    std::array<Copy, kCapacity> copies;
};

/// A kernel, not a copy node: a kernel's pointers can be patched from host memory to device memory.
inline constexpr std::string_view kCopy = R"(
namespace graphlens {
struct Copies { struct { const char* from; char* to; unsigned long long bytes; } copies[16]; };
__global__ void copy_tensors(const __grid_constant__ Copies all) {
    await_inputs();
    const auto [from, to, bytes] = all.copies[blockIdx.y];
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x, step = size_t(gridDim.x) * blockDim.x;
    const size_t vectors = (size_t(from) | size_t(to)) % 16 == 0 ? bytes / 16 : 0;
    for (size_t i = first; i < vectors; i += step)
        reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
    for (size_t i = vectors * 16 + first; i < bytes; i += step) to[i] = from[i];
}
}
)";

/// The driver provides cudaGraphSetConditional when it loads the kernel.
inline constexpr std::string_view kSetCondition = R"(
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);
namespace graphlens {
__global__ void set_condition(unsigned long long handle, const unsigned char* condition) {
    await_inputs();
    cudaGraphSetConditional(handle, *condition != 0);
}
}
)";

}  // namespace graphlens::runtime::device_code
