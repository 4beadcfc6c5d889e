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
)";

}  // namespace graphlens::runtime::device_code
