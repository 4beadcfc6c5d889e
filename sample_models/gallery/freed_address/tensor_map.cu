// The only trace of the freed buffer is inside a tensor map. Needs compute capability 9.0.
#include <cuda.h>

#include "common.hpp"

constexpr int kSide = 128;
constexpr int kTile = 32;

__global__ void store_ones(const __grid_constant__ CUtensorMap map) {
    __shared__ alignas(128) float tile[kTile * kTile];
    for (int i = threadIdx.x; i < kTile * kTile; i += blockDim.x) tile[i] = 1;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (threadIdx.x != 0) return;
    const auto source = static_cast<unsigned>(__cvta_generic_to_shared(tile));
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 :
                 : "l"(&map), "r"(blockIdx.x * kTile), "r"(blockIdx.y * kTile), "r"(source)
                 : "memory");
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

int main() {
    constexpr int kSkipped = 77;
    int major = 0;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 9) {
        std::puts("tensor maps need compute capability 9.0");
        return kSkipped;
    }

    const cudaStream_t stream = create_stream();
    float* matrix = device_floats(kSide * kSide, 0);
    const cuuint64_t shape[] = {kSide, kSide};
    const cuuint64_t row_stride[] = {kSide * sizeof(float)};
    const cuuint32_t box[] = {kTile, kTile};
    const cuuint32_t steps[] = {1, 1};
    CUtensorMap map;
    CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, matrix, shape, row_stride, box,
                                 steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    store_ones<<<dim3(kSide / kTile, kSide / kTile), kThreads, 0, stream>>>(map);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(matrix);

    // expect: error[freed-address]
    CHECK(cudaFree(matrix));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));
}
