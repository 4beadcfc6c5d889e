#pragma once

#include <string_view>

namespace graphlens::runtime::device_code {

/// A block takes kTiles times 16 of the M queries of one head, with all its L keys. The loaders give a unit
/// of a row, where rows count through all heads; `weigh` has a warp turn one row of scores into weights.
inline constexpr std::string_view kFusedAttention = R"(
// The lane's four sums of a 16 x 8 tile. Rows must be 8 modulo 16 floats apart, to avoid bank conflicts.
INLINE void store_tile(float* tile, int stride, const float (&c)[4]) {
    float* own = tile + threadIdx.x % 32 / 4 * stride + threadIdx.x % 4 * 2;
    *reinterpret_cast<float2*>(own) = {c[0], c[1]};
    *reinterpret_cast<float2*>(own + 8 * stride) = {c[2], c[3]};
}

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

// A block holds one head's L keys and values, and takes kTiles times 16 of its M queries, a warp 16 at a time.
// The scores stay in registers, where `weigh` has four lanes share a row: lane t holds keys t, t + 4, and so on.
template <class T, int M, int L, int kDepth, int kWidth, int kTiles,
          class Query, class Key, class Value, class Weigh, class Gather, class Finish>
INLINE void register_attention(Query query, Key key, Value value, Weigh weigh, Gather gather, Finish finish) {
    constexpr int kWarps = 4, kThreads = 32 * kWarps, kLength = (L + 15) / 16 * 16, kChunks = (kDepth + 31) / 32;
    constexpr int kValueUnits = kWidth / 8, kValueStride = kValueUnits | 1, kBlocks = (M + 16 * kTiles - 1) / (16 * kTiles);
    uint4* values = shared;
    uint4* keys = values + kLength * kValueStride;
    const unsigned lane = threadIdx.x % 32, head = blockIdx.x / kBlocks, block_row = blockIdx.x % kBlocks * 16 * kTiles;

    // Clamped, not skipped, so that all of a thread's loads are in flight together.
    const auto load = [&](auto loader, unsigned row, unsigned rows, unsigned unit, unsigned units) {
        const uint4 bits = bits_as<uint4>(loader(head * rows + min(row, rows - 1), min(unit, units - 1)));
        return row < rows && unit < units ? bits : uint4{};
    };
    unsigned first_row = block_row + threadIdx.x / 32 * 16;
    uint4 queries[kChunks][2];
    const auto load_queries = [&] {
        UNROLL for (int i = 0; i < 2 * kChunks; ++i)
            queries[i / 2][i % 2] = load(query, first_row + i % 2 * 8 + lane / 4, M, i / 2 * 4 + lane % 4, kDepth / 8);
    };
    // The instruction gives lane t the columns 2t and 2t + 1 of each 8, so that is where keys t and t + 4 go.
    const auto for_each_unit = [&](int units, auto action) {
        UNROLL for (int i = 0; i * kThreads < kLength * units; ++i) {
            const unsigned at = i * kThreads + threadIdx.x, row = at / units;
            action(i, row, at % units, row / 8 * 8 + row % 4 * 2 + row % 8 / 4, (i + 1) * kThreads <= kLength * units || row < kLength);
        }
    };
    uint4 own_keys[kLength * 4 * kChunks / kThreads + 1], own_values[kLength * kValueUnits / kThreads + 1];
    await_inputs();
    load_queries();
    for_each_unit(4 * kChunks, [&](int i, unsigned row, unsigned unit, unsigned, bool) { own_keys[i] = load(key, row, L, unit, kDepth / 8); });
    for_each_unit(kValueUnits, [&](int i, unsigned row, unsigned unit, unsigned, bool) { own_values[i] = load(value, row, L, unit, kValueUnits); });
    for_each_unit(4 * kChunks, [&](int i, unsigned, unsigned unit, unsigned place, bool exists) {
        if (exists) keys[(unit / 4 * kLength + place) * 4 + unit % 4] = own_keys[i];
    });
    for_each_unit(kValueUnits, [&](int i, unsigned, unsigned unit, unsigned place, bool exists) {
        if (exists) values[place * kValueStride + unit] = own_values[i];
    });
    __syncthreads();

    _Pragma("unroll 1") while (first_row < min(M, block_row + 16 * kTiles)) {
        float scores[2][kLength / 4], weights[2][kLength / 4] = {};
        UNROLL for (int tile = 0; tile < (L + 7) / 8; ++tile) {
            float sums[4] = {};
            UNROLL for (int chunk = 0; chunk < kChunks; ++chunk)
                multiply_chunk<T>(sums, queries[chunk][0], queries[chunk][1], keys[(chunk * kLength + 8 * tile) * 4 + lane]);
            UNROLL for (int i = 0; i < 4; ++i) scores[i / 2][2 * tile + i % 2] = sums[i];
        }
        const unsigned row = first_row + lane / 4;
        first_row += 16 * kWarps;
        if (kTiles > kWarps) load_queries();
        UNROLL for (int half = 0; half < 2; ++half) weigh(head * M + min(row + 8 * half, M - 1), lane % 4, scores[half], weights[half]);

        float sums[kValueUnits + 1][4] = {};
        UNROLL for (int step = 0; step < kLength / 16; ++step) {
            unsigned a[4], b[4];
            UNROLL for (int i = 0; i < 4; ++i) a[i] = pack(T(), weights[i % 2][4 * step + i / 2 * 2], weights[i % 2][4 * step + i / 2 * 2 + 1]);
            // An odd last tile is paired with whatever follows it.
            UNROLL for (int tile = 0; tile < kValueUnits; tile += 2) {
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                             : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                             : "r"(shared_address(values + (16 * step + lane % 16) * kValueStride + tile + lane / 16)));
                mma(T(), sums[tile], a[0], a[1], a[2], a[3], b[0], b[1]);
                mma(T(), sums[tile + 1], a[0], a[1], a[2], a[3], b[2], b[3]);
            }
        }
        UNROLL for (int half = 0; half < 2; ++half) {
            if (row + 8 * half >= M) break;
            UNROLL for (int tile = 0; tile < kValueUnits; ++tile) {
                const unsigned at = head * M + row + 8 * half, pair = tile * 4 + lane % 4;
                finish(at, pair, gather(at, pair), {{sums[tile][2 * half], sums[tile][2 * half + 1]}});
            }
        }
        if (kTiles <= kWarps) break;
    }
}
)";

}  // namespace graphlens::runtime::device_code
