#pragma once

#include <string_view>

namespace graphlens::runtime::device_code {

/// The written halves of the tiled kernels. Generated lambdas say where operands lie and what becomes
/// of each sum. They aim at latency: all that does not depend on the previous kernel happens before it ends.
///
/// A unit is 16 bytes of neighbouring elements along k. A sum does not care about the order of k, so lane
/// (group, t) feeds unit t of a chunk straight to two instructions, with no shuffling.
inline constexpr std::string_view kTiledCommon = R"(
#define UNROLL _Pragma("unroll")
extern __shared__ __align__(128) uint4 shared[];
INLINE unsigned shared_address(const void* p) { return unsigned(__cvta_generic_to_shared(p)); }

#define DEFINE_MMA(T, name) \
INLINE void mma(T, float (&c)[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) { \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." name "." name ".f32 " \
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1)); \
} \
INLINE unsigned pack(T, float low, float high) { \
    unsigned pair; \
    asm("cvt.rn." name "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low)); \
    return pair; \
}
DEFINE_MMA(Half, "f16")
DEFINE_MMA(BFloat, "bf16")

// The lane's units of rows `group` and `group` + 8, and of column `group`.
template <class T> INLINE void multiply_chunk(float (&c)[4], uint4 upper, uint4 lower, uint4 b) {
    mma(T(), c, upper.x, lower.x, upper.y, lower.y, b.x, b.y);
    mma(T(), c, upper.z, lower.z, upper.w, lower.w, b.z, b.w);
}
)";

}  // namespace graphlens::runtime::device_code
