#pragma once

#include <string_view>

/// The written halves of the tensor-core kernels. Generated lambdas say where operands lie and what becomes
/// of each sum. They aim at latency: all that does not depend on the previous kernel happens before it ends.
///
/// A unit is 8 neighbouring elements along k, 16 bytes. A sum does not care about the order of k, so lane
/// (group, t) feeds unit t of a chunk of 32 straight to two instructions, with no shuffling.
namespace graphlens::runtime::device_code {

inline constexpr std::string_view kTensorCores = R"(
#define UNROLL _Pragma("unroll")
extern __shared__ uint4 shared[];
INLINE unsigned shared_address(const void* p) { return unsigned(__cvta_generic_to_shared(p)); }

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

#define DEFINE_MMA(T, name) \
INLINE void mma(T, float (&c)[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) { \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." name "." name ".f32 " \
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1)); \
}
DEFINE_MMA(Half, "f16")
DEFINE_MMA(BFloat, "bf16")

// The lane's units of rows `group` and `group` + 8, and of column `group`.
template <class T> INLINE void multiply_chunk(float (&c)[4], uint4 upper, uint4 lower, uint4 b) {
    mma(T(), c, upper.x, lower.x, upper.y, lower.y, b.x, b.y);
    mma(T(), c, upper.z, lower.z, upper.w, lower.w, b.z, b.w);
}

// The lane's four sums of a 16 x 8 tile. Rows must be 8 modulo 16 floats apart, to avoid bank conflicts.
INLINE void store_tile(float* tile, int stride, const float (&c)[4]) {
    float* own = tile + threadIdx.x % 32 / 4 * stride + threadIdx.x % 4 * 2;
    *reinterpret_cast<float2*>(own) = {c[0], c[1]};
    *reinterpret_cast<float2*>(own + 8 * stride) = {c[2], c[3]};
}
)";

/// Weights, n x k, wait in shared memory; `locate(row, unit)` is an offset in `a`, or negative in padding.
/// `gather` loads what `finish` needs besides the sum, early, so that the loads' latency is hidden.
inline constexpr std::string_view kTiledProduct = R"(
template <class T, int M, int N, int K, int kRowTiles, int kColumnTiles, int kRowWarps, int kDepthWarps, int kSplits,
          int kChunks, int kWidth, bool kIsPadded, class Locate, class Gather, class Finish>
INLINE void tiled_product(const T* a, const T* w, Locate locate, Gather gather, Finish finish) {
    constexpr int kThreads = 32 * kRowWarps * kDepthWarps, kRows = 16 * kRowTiles * kRowWarps, kColumns = 8 * kColumnTiles;
    constexpr int kAcross = (N + kColumns - 1) / kColumns, kUnits = K / 8, kBlockUnits = 4 * kChunks * kDepthWarps;
    constexpr bool kWholeRows = M % kRows == 0, kWholeColumns = N % kColumns == 0, kWholeDepth = kBlockUnits * kSplits == kUnits;
    const unsigned lane = threadIdx.x % 32, depth_warp = threadIdx.x / 32 % kDepthWarps;
    const unsigned warp_row = threadIdx.x / 32 / kDepthWarps * 16 * kRowTiles, split = blockIdx.x % kSplits;
    const unsigned first_row = blockIdx.x / kSplits / kAcross * kRows, first_column = blockIdx.x / kSplits % kAcross * kColumns;

    // In the order in which warps will read them: by chunk, then by tile, then by lane.
    for (unsigned i = threadIdx.x; i < kBlockUnits * kColumns; i += kThreads) {
        const unsigned column = first_column + i / 4 % kColumns, unit = split * kBlockUnits + i / 4 / kColumns * 4 + i % 4;
        const bool exists = (kWholeColumns || column < N) && (kWholeDepth || unit < kUnits);
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :: "r"(shared_address(shared + i)), "l"(w + (exists ? column * K + unit * 8 : 0)), "r"(exists ? 16 : 0));
    }
    if constexpr (kSplits > 1) asm volatile("barrier.cluster.arrive.relaxed;");

    constexpr int kAhead = kChunks * kRowTiles <= 8 ? kChunks : 8 / kRowTiles;
    constexpr bool kAllExist = kWholeRows && kWholeDepth && !kIsPadded;
    const auto offset_of = [&](int chunk, int i) {
        const unsigned unit = split * kBlockUnits + (chunk * kDepthWarps + depth_warp) * 4 + lane % 4;
        const unsigned row = first_row + warp_row + 8 * i + lane / 4;
        return (kWholeRows || row < M) && (kWholeDepth || unit < kUnits) ? locate(row, unit) : -1;
    };
    const auto load = [&](int offset) { return kAllExist || offset >= 0 ? *reinterpret_cast<const uint4*>(a + offset) : uint4{}; };
    int offsets[kAhead][2 * kRowTiles];
    UNROLL for (int chunk = 0; chunk < kAhead; ++chunk) {
        UNROLL for (int i = 0; i < 2 * kRowTiles; ++i) {
            offsets[chunk][i] = offset_of(chunk, i);
            if (kIsPadded) settle(offsets[chunk][i]);
        }
    }
    await_inputs();
    uint4 rows[kAhead][2 * kRowTiles];
    UNROLL for (int chunk = 0; chunk < kAhead; ++chunk)
        UNROLL for (int i = 0; i < 2 * kRowTiles; ++i) rows[chunk][i] = load(offsets[chunk][i]);

    // Each block of a cluster finishes an equal share of the tile.
    constexpr int kShare = kRows * kColumns / kSplits, kEach = (kShare / kWidth + kThreads - 1) / kThreads;
    const auto for_each_own = [&](auto action) {
        UNROLL for (int i = 0; i < kEach; ++i) {
            const unsigned own = (i * kThreads + threadIdx.x) * kWidth, element = split * kShare + own;
            const unsigned row = first_row + element / kColumns, column = first_column + element % kColumns;
            if ((kShare % (kThreads * kWidth) == 0 || own < kShare) && (kWholeRows || row < M) && (kWholeColumns || column < N))
                action(i, own, row, column / kWidth);
        }
    };
    decltype(gather(0, 0)) gathered[kEach];
    for_each_own([&](int i, unsigned, int row, int column) { gathered[i] = gather(row, column); });

    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    float sums[kRowTiles][kColumnTiles][4] = {};
    UNROLL for (int chunk = 0; chunk < kChunks; ++chunk) {
        UNROLL for (int j = 0; j < kColumnTiles; ++j) {
            const uint4 b = shared[((chunk * kDepthWarps + depth_warp) * kColumnTiles + j) * 32 + lane];
            UNROLL for (int i = 0; i < kRowTiles; ++i)
                multiply_chunk<T>(sums[i][j], rows[chunk % kAhead][2 * i], rows[chunk % kAhead][2 * i + 1], b);
        }
        UNROLL for (int i = 0; i < 2 * kRowTiles; ++i)
            if (chunk + kAhead < kChunks) rows[chunk % kAhead][i] = load(offset_of(chunk + kAhead, i));
    }

    // The warps' partial sums take the weights' place.
    constexpr int kStride = kColumns | 8;
    float* partial = reinterpret_cast<float*>(shared);
    __syncthreads();
    UNROLL for (int i = 0; i < kRowTiles; ++i)
        UNROLL for (int j = 0; j < kColumnTiles; ++j)
            store_tile(partial + (depth_warp * kRows + warp_row + 16 * i) * kStride + 8 * j, kStride, sums[i][j]);
    __syncthreads();
    const auto place_of = [&](unsigned element) { return partial + element / kColumns * kStride + element % kColumns; };
    float* inbox = partial + max(kBlockUnits * kColumns * 4, kDepthWarps * kRows * kStride);
    if constexpr (kSplits > 1) {
        asm volatile("barrier.cluster.wait;" ::: "memory");
        UNROLL for (int first = 0; first < kRows * kColumns; first += 4 * kThreads) {
            const unsigned element = first + 4 * threadIdx.x;
            if (kRows * kColumns % (4 * kThreads) != 0 && element >= kRows * kColumns) break;
            const auto [own] = total<4, kDepthWarps>(place_of(element), kRows * kStride);
            unsigned remote;
            asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote)
                : "r"(shared_address(inbox + split * kShare + element % kShare)), "r"(element / kShare));
            asm volatile("st.shared::cluster.v4.f32 [%0], {%1,%2,%3,%4};" :: "r"(remote), "f"(own[0]), "f"(own[1]), "f"(own[2]), "f"(own[3]));
        }
        asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
    }
    for_each_own([&](int i, unsigned own, int row, int column) {
        finish(row, column, gathered[i],
               kSplits > 1 ? total<kWidth, kSplits>(inbox + own, kShare) : total<kWidth, kDepthWarps>(place_of(own), kRows * kStride));
    });
}
)";

/// A block takes kTiles times 16 of the M queries of one head, with all its L keys. The loaders give a unit
/// of a row, where rows count through all heads; `weigh` has a warp turn one row of scores into weights.
inline constexpr std::string_view kFusedAttention = R"(
template <class T, int M, int L, int kDepth, int kWidth, int kTiles,
          class Query, class Key, class Value, class Weigh, class Gather, class Finish>
INLINE void fused_attention(Query query, Key key, Value value, Weigh weigh, Gather gather, Finish finish) {
    constexpr int kWarps = 16, kThreads = 32 * kWarps, kLength = (L + 15) / 16 * 16, kChunks = (kDepth + 31) / 32;
    constexpr int kValueStride = kWidth | 8, kStride = kLength + 8, kQueryStride = kChunks * 4 | 4;
    T* values = reinterpret_cast<T*>(shared);
    T* weights = values + kLength * kValueStride;
    float* scores = reinterpret_cast<float*>(weights + 16 * kStride);
    uint4* queries = reinterpret_cast<uint4*>(scores + 16 * kStride);
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    constexpr int kBlocks = (M + 16 * kTiles - 1) / (16 * kTiles);
    const unsigned head = blockIdx.x / kBlocks;
    unsigned first_row = blockIdx.x % kBlocks * 16 * kTiles;
    // Clamped, not skipped, so that all of a thread's loads are in flight together.
    const auto load = [&](auto loader, unsigned row, unsigned rows, unsigned unit, unsigned units) {
        const uint4 bits = bits_as<uint4>(loader(head * rows + min(row, rows - 1), min(unit, units - 1)));
        return row < rows && unit < units ? bits : uint4{};
    };
    await_inputs();

    constexpr int kKeyTiles = (kLength / 8 + kWarps - 1) / kWarps, kValueUnits = kWidth / 8;
    constexpr int kValueRounds = (kLength * kValueUnits + kThreads - 1) / kThreads;
    uint4 keys[kKeyTiles][kChunks], own_values[kValueRounds];
    const unsigned query_row = threadIdx.x / (4 * kChunks), query_unit = threadIdx.x % (4 * kChunks);
    uint4 own_query = load(query, first_row + query_row % 16, M, query_unit, kDepth / 8);
    UNROLL for (int i = 0; i < kKeyTiles; ++i)
        UNROLL for (int chunk = 0; chunk < kChunks; ++chunk)
            keys[i][chunk] = load(key, (i * kWarps + warp) * 8 + lane / 4, L, chunk * 4 + lane % 4, kDepth / 8);
    UNROLL for (int i = 0; i < kValueRounds; ++i) {
        const unsigned at = i * kThreads + threadIdx.x;
        own_values[i] = load(value, at / kValueUnits, L, at % kValueUnits, kValueUnits);
    }
    UNROLL for (int i = 0; i < kValueRounds; ++i) {
        const unsigned at = i * kThreads + threadIdx.x;
        if (at < kLength * kValueUnits)
            *reinterpret_cast<uint4*>(values + at / kValueUnits * kValueStride + at % kValueUnits * 8) = own_values[i];
    }

    _Pragma("unroll 1") for (int round = 0; round < kTiles && first_row < M; ++round, first_row += 16) {
        if (query_row < 16) queries[query_row * kQueryStride + query_unit] = own_query;
        if (kTiles > 1 && query_row < 16) own_query = load(query, first_row + 16 + query_row, M, query_unit, kDepth / 8);
        __syncthreads();
        UNROLL for (int i = 0; i < kKeyTiles; ++i) {
            if ((i * kWarps + warp) * 8 >= kLength) break;
            float sums[4] = {};
            const uint4* own = queries + lane / 4 * kQueryStride + lane % 4;
            UNROLL for (int chunk = 0; chunk < kChunks; ++chunk)
                multiply_chunk<T>(sums, own[4 * chunk], own[8 * kQueryStride + 4 * chunk], keys[i][chunk]);
            store_tile(scores + (i * kWarps + warp) * 8, kStride, sums);
        }
        __syncthreads();

        // A row past the last only spoils sums that are dropped.
        if (first_row + warp < M) weigh(head * M + first_row + warp, lane, scores + warp * kStride, weights + warp * kStride);
        if (L + lane < kLength) weights[warp * kStride + L + lane] = 0.f;
        __syncthreads();

        for (unsigned tile = warp; tile < kValueUnits; tile += kWarps) {
            // Two chains of dependent instructions end sooner than one.
            float sums[2][4] = {};
            UNROLL for (int k = 0; k < kLength; k += 16) {
                unsigned a[4], b[2];
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                             : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                             : "r"(shared_address(weights + lane % 16 * kStride + k + lane / 16 * 8)));
                asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];" : "=r"(b[0]), "=r"(b[1])
                             : "r"(shared_address(values + (k + lane % 16) * kValueStride + tile * 8)));
                mma(T(), sums[k / 16 % 2], a[0], a[1], a[2], a[3], b[0], b[1]);
            }
            UNROLL for (int i = 0; i < 4; i += 2) {
                const unsigned row = first_row + lane / 4 + 4 * i, pair = tile * 4 + lane % 4;
                if (row < M)
                    finish(head * M + row, pair, gather(head * M + row, pair), {{sums[0][i] + sums[1][i], sums[0][i + 1] + sums[1][i + 1]}});
            }
        }
    }
}
)";

}  // namespace graphlens::runtime::device_code
