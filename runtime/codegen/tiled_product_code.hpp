#pragma once

#include <string_view>

namespace graphlens::runtime::device_code {

/// A block multiplies rows from registers by weights that wait in shared memory: 16-bit types with Hopper's
/// wgmma, and float32 exactly, without tensor cores. `locate(row, unit)` is an offset in `a`, or negative in
/// padding. `gather` loads what `finish` needs besides the sums, early, so that the loads' latency is hidden.
/// Both take kWidth columns at a time. With kHasMoments, `finish` also gets the moments of its row.
inline constexpr std::string_view kTiledProduct = R"(
// Has the value computed by here, which the compiler would otherwise put off until it is used.
INLINE void settle(int& value) { asm volatile("" : "+r"(value)); }
// Adds up `count` vectors that lie `stride` apart.
template <int width, int count> INLINE Vector<float, width> total(const float* first, int stride) {
    Vector<float, width> sums{};
    UNROLL for (int i = 0; i < count; ++i) {
        const Vector<float, width> next = load_vector<width>(first + i * stride);
        UNROLL for (int j = 0; j < width; ++j) sums.elements[j] = i == 0 ? next.elements[j] : sums.elements[j] + next.elements[j];
    }
    return sums;
}

// A barrier that opens once, when a number of bytes has arrived.
struct Arrival {
    u64 state;
    INLINE void expect(unsigned bytes) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;\nfence.mbarrier_init.release.cluster;\n"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(shared_address(this)), "r"(bytes) : "memory");
    }
    // Starts a copy that counts towards it: to this block, or to the same place in each of `blocks`.
    template <bool kToMany> INLINE void copy(void* to, const void* from, unsigned bytes, unsigned short blocks) {
        if constexpr (kToMany)
            asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], %4;"
                         :: "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(this)), "h"(blocks) : "memory");
        else
            asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                         :: "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(this)) : "memory");
    }
    INLINE void wait() {
        for (unsigned is_open = 0; !is_open;)
            asm volatile("{.reg .pred p;\nmbarrier.try_wait.parity.shared.b64 p, [%1], 0;\nselp.u32 %0, 1, 0, p;}"
                         : "=r"(is_open) : "r"(shared_address(this)) : "memory");
    }
};
// Each of the blocks asks for its share of the bytes to be brought into the L2 cache.
template <unsigned bytes, unsigned blocks> INLINE void prefetch_in_bulk(const void* constant) {
    constexpr unsigned kShare = (bytes / 128 + blocks - 1) / blocks * 128;
    const unsigned first = blockIdx.x * kShare;
    if (first < bytes)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" :: "l"(static_cast<const char*>(constant) + first), "r"(min(kShare, bytes - first)));
}
INLINE unsigned in_block(unsigned block, const void* own) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(own)), "r"(block));
    return address;
}

// A lane's terms of two rows' sums, in float32. The four lanes of a row take a unit of each chunk each.
template <int kTiles> struct ExactSums {
    float terms[2][8 * kTiles] = {};
    INLINE void add_chunk(uint4 upper, uint4 lower, const uint4* weights, int tile_stride) {
        const float4 rows[] = {bits_as<float4>(upper), bits_as<float4>(lower)};
        UNROLL for (int column = 0; column < 8 * kTiles; ++column) {
            const float4 w = bits_as<float4>(weights[column / 8 * tile_stride + column % 8 * 4 + threadIdx.x % 4]);
            UNROLL for (int i = 0; i < 2; ++i)
                terms[i][column] = fmaf(rows[i].w, w.w, fmaf(rows[i].z, w.z, fmaf(rows[i].y, w.y, fmaf(rows[i].x, w.x, terms[i][column]))));
        }
    }
    // Adds up the lanes' terms, and leaves each lane the sums that the tensor cores would.
    INLINE void exchange(float (&sums)[4 * kTiles]) {
        UNROLL for (int i = 0; i < 2 * kTiles; ++i) {
            float* own = terms[i % 2] + i / 2 * 8;
            UNROLL for (int gap = 2; gap > 0; --gap) {
                const bool is_high = threadIdx.x & gap;
                UNROLL for (int j = 0; j < 2 * gap; ++j) {
                    const float low = own[j], high = own[2 * gap + j];
                    own[j] = (is_high ? high : low) + __shfl_xor_sync(~0u, is_high ? low : high, gap);
                }
            }
            sums[2 * i] = own[0], sums[2 * i + 1] = own[1];
        }
    }
};

// The sums of two rows' elements, and of their squares: the diagonal of the rows' product with themselves.
template <class T> struct Moments {
    float sums[4] = {}, squares[2][4] = {};
    INLINE void add_chunk(uint4 upper, uint4 lower) {
        const unsigned ones = pack(T(), 1.f, 1.f);
        multiply_chunk<T>(sums, upper, lower, {ones, ones, ones, ones});
        multiply_chunk<T>(squares[0], upper, lower, upper);
        multiply_chunk<T>(squares[1], upper, lower, lower);
    }
    INLINE static bool is_in_this_lane() { return threadIdx.x % 4 == threadIdx.x % 32 / 8; }
    INLINE float2 of_row(int half) { return {sums[2 * half], threadIdx.x & 4 ? squares[half][2 * half + 1] : squares[half][2 * half]}; }
};

template <int M, int N, int K, int kRowGroups, int kTiles, int kDepthGroups, int kSplits, int kSharers, int kChunks, int kWidth,
          bool kIsPadded, bool kHasMoments, class T, class Multiply, class Locate, class Gather, class Finish, class Prefetch>
INLINE void tiled_product(const T* a, const T* w, Multiply multiply, Locate locate, Gather gather, Finish finish, Prefetch prefetch_next) {
    constexpr int kThreads = 128 * kRowGroups * kDepthGroups, kRows = 64 * kRowGroups, kColumns = 8 * kTiles;
    constexpr int kAcross = (N + kColumns - 1) / kColumns, kUnits = K * sizeof(T) / 16, kBlockUnits = 4 * kChunks * kDepthGroups;
    constexpr bool kWholeRows = M % kRows == 0, kWholeColumns = N % kColumns == 0, kWholeDepth = kBlockUnits * kSplits == kUnits;
    const unsigned lane = threadIdx.x % 32, warp_row = threadIdx.x / 32 % (4 * kRowGroups) * 16, split = blockIdx.x % kSplits;
    const unsigned depth_group = kDepthGroups == 1 ? 0 : __shfl_sync(~0u, threadIdx.x / (128 * kRowGroups), 0);
    const unsigned sharer = blockIdx.x / kSplits % kSharers, cluster = blockIdx.x / (kSplits * kSharers);
    const unsigned first_row = (cluster / kAcross * kSharers + sharer) * kRows, first_column = cluster % kAcross * kColumns;
    // Each block of a cluster finishes an equal share of the rows, from the partial sums in its inbox.
    constexpr int kShare = kRows / kSplits, kParts = kSplits * kDepthGroups, kTileStride = 8 * kShare + (kWidth == 8 ? 4 : 8);
    const unsigned first_own_row = first_row + split * kShare;

    // Packed weights are, for each 8 columns, 128 bytes for each unit.
    __shared__ Arrival weights_arrival, sums_arrival;
    __shared__ float2 moments_inbox[kHasMoments ? kParts * kShare : 1];
    constexpr int kPackedUnits = (kUnits + 3) / 4 * 4;
    const int units = kWholeDepth ? kBlockUnits : max(min(kPackedUnits - int(split) * kBlockUnits, kBlockUnits), 0);
    const int tiles = kWholeColumns ? kTiles : min(kTiles, (N + 7 - first_column) / 8);
    if (threadIdx.x == 0) {
        weights_arrival.expect(tiles * units * 128);
        if (kSplits > 1) sums_arrival.expect(max(min(M - int(first_own_row), kShare), 0) * kParts * (kColumns + 2 * kHasMoments) * 4);
    }
    if (!kWholeDepth) {
        _Pragma("unroll 1") for (int i = units * 8 + threadIdx.x; i < kBlockUnits * 8; i += kThreads)
            UNROLL for (int tile = 0; tile < kTiles; ++tile) shared[tile * kBlockUnits * 8 + i] = {};
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
    const auto meet_cluster = [] { asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory"); };
    if (kSharers > 1) meet_cluster();
    if (threadIdx.x == 0 && units > 0) {
        _Pragma("unroll 1") for (int tile = sharer; tile < tiles; tile += kSharers) {
            const char* from = reinterpret_cast<const char*>(w) + size_t((first_column / 8 + tile) * kPackedUnits + split * kBlockUnits) * 128;
            constexpr unsigned kEverySharer = ((1 << kSplits * kSharers) - 1) / ((1 << kSplits) - 1);
            weights_arrival.copy<(kSharers > 1)>(shared + tile * kBlockUnits * 8, from, units * 128, kEverySharer << split);
        }
    }
    if (threadIdx.x == 0) prefetch_next();
    if (kSharers == 1 && kSplits > 1) meet_cluster();

    constexpr int kAhead = kChunks < 8 ? kChunks : 8;
    constexpr bool kAllExist = kWholeRows && kWholeDepth && !kIsPadded;
    const auto offset_of = [&](int chunk, int half) {
        const unsigned unit = split * kBlockUnits + (depth_group * kChunks + chunk) * 4 + lane % 4;
        const unsigned row = first_row + warp_row + 8 * half + lane / 4;
        return (kWholeRows || row < M) && (kWholeDepth || unit < kUnits) ? locate(row, unit) : -1;
    };
    const auto load = [&](int offset) { return kAllExist || offset >= 0 ? *reinterpret_cast<const uint4*>(a + offset) : uint4{}; };
    int offsets[kAhead][2];
    UNROLL for (int i = 0; i < 2 * kAhead; ++i) {
        offsets[i / 2][i % 2] = offset_of(i / 2, i % 2);
        if (kIsPadded) settle(offsets[i / 2][i % 2]);
    }
    await_inputs();
    uint4 rows[kAhead][2];
    UNROLL for (int i = 0; i < 2 * kAhead; ++i) rows[i / 2][i % 2] = load(offsets[i / 2][i % 2]);

    constexpr int kEach = (kShare * kColumns / kWidth + kThreads - 1) / kThreads;
    const auto for_each_own = [&](auto action) {
        UNROLL for (int i = 0; i < kEach; ++i) {
            const unsigned element = (i * kThreads + threadIdx.x) * kWidth, row = element / kColumns, column = element % kColumns;
            if ((kShare * kColumns % (kThreads * kWidth) == 0 || row < kShare) && (kWholeRows || first_own_row + row < M) &&
                (kWholeColumns || first_column + column < N))
                action(i, first_own_row + row, (first_column + column) / kWidth, column / 8 * kTileStride + row * 8 + column % 8);
        }
    };
    decltype(gather(0, 0)) gathered[kEach];
    const auto gather_all = [&] { for_each_own([&](int i, int row, int column, unsigned) { gathered[i] = gather(row, column); }); };
    if (kChunks == kAhead) gather_all();
    weights_arrival.wait();

    // A descriptor's fields count 16 bytes: the address, the step along k, and the step to the next 8 columns.
    const u64 weights = (shared_address(shared) % (1 << 18) / 16 + depth_group * kChunks * 32) | 8 << 16 | u64(kBlockUnits * 8) << 32;
    Moments<T> moments;
    float sums[4 * kTiles];
    ExactSums<kTiles> exact;
    const bool has_rows = kWholeRows || first_row + warp_row < M;
    UNROLL for (int chunk = 0; chunk < kChunks; ++chunk) {
        const auto [upper, lower] = rows[chunk % kAhead];
        if constexpr (sizeof(T) == 4) {
            if (has_rows) exact.add_chunk(upper, lower, shared + (depth_group * kChunks + chunk) * 32, kBlockUnits * 8);
        } else {
            if constexpr (kHasMoments) moments.add_chunk(upper, lower);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
            multiply(sums, upper.x, lower.x, upper.y, lower.y, weights + chunk * 32, chunk > 0);
            multiply(sums, upper.z, lower.z, upper.w, lower.w, weights + chunk * 32 + 16, true);
            asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;" ::: "memory");
        }
        UNROLL for (int half = 0; half < 2; ++half)
            if (chunk + kAhead < kChunks) rows[chunk % kAhead][half] = load(offset_of(chunk + kAhead, half));
        if (kChunks > kAhead && chunk == kChunks - kAhead / 2) gather_all();
    }
    if constexpr (sizeof(T) == 4) {
        exact.exchange(sums);
    } else {
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        UNROLL for (float& sum : sums) asm volatile("" : "+f"(sum) :: "memory");
    }

    // Unless other blocks write to it, the inbox takes the weights' place.
    float* inbox = reinterpret_cast<float*>(shared + (kSplits > 1 ? kTiles * kBlockUnits * 8 : 0));
    if (kSplits == 1) __syncthreads();
    UNROLL for (int half = 0; half < 2; ++half) {
        const unsigned row = warp_row + 8 * half + lane / 4, owner = sharer * kSplits + row / kShare;
        if (!kWholeRows && first_row + row >= M) break;
        const auto send = [&](void* place, int floats_on, float2 pair) {
            if (kSplits == 1) *reinterpret_cast<float2*>(static_cast<float*>(place) + floats_on) = pair;
            else asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];"
                              :: "r"(in_block(owner, place) + floats_on * 4), "f"(pair.x), "f"(pair.y),
                                 "r"(in_block(owner, &sums_arrival)) : "memory");
        };
        const unsigned part = split * kDepthGroups + depth_group;
        float* place = inbox + part * kTiles * kTileStride + row % kShare * 8 + lane % 4 * 2;
        UNROLL for (int tile = 0; tile < kTiles; ++tile)
            send(place, tile * kTileStride, {sums[4 * tile + 2 * half], sums[4 * tile + 2 * half + 1]});
        if (kHasMoments && moments.is_in_this_lane()) send(moments_inbox + part * kShare + row % kShare, 0, moments.of_row(half));
    }
    if (kSplits == 1) __syncthreads();
    else sums_arrival.wait();
    for_each_own([&](int i, int row, int column, unsigned place) {
        finish(row, column, gathered[i], total<kWidth, kParts>(inbox + place, kTiles * kTileStride),
               total<2, kHasMoments ? kParts : 0>(&moments_inbox[kHasMoments ? row - first_own_row : 0].x, 2 * kShare));
    });
}
)";

}  // namespace graphlens::runtime::device_code
