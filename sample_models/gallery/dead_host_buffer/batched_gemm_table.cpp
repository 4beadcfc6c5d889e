// A batched GEMM's table of pointers is built in a stack array and uploaded inside the capture. Each replay
// uploads whatever is at that place on the stack by then.
#include <cublas_v2.h>

#include "common.hpp"

namespace {

constexpr int kBatch = 16;
constexpr int kSide = 32;
constexpr size_t kStride = size_t{kSide} * kSide;

[[gnu::noinline]] void square(cublasHandle_t blas, float* in, float* out, float** table,
                              cudaStream_t stream) {
    float* pointers[2 * kBatch];
    for (int i = 0; i < kBatch; ++i) {
        pointers[i] = in + (i * kStride);
        pointers[kBatch + i] = out + (i * kStride);
    }
    // expect: error[dead-host-buffer]
    CHECK(cudaMemcpyAsync(table, pointers, sizeof(pointers), cudaMemcpyHostToDevice, stream));
    const float one = 1;
    const float zero = 0;
    CHECK(cublasSgemmBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, table, kSide, table,
                             kSide, &zero, table + kBatch, kSide, kBatch));
}

}  // namespace

int main() {
    cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    void* table = nullptr;
    CHECK(cudaMalloc(&table, sizeof(float*) * 2 * kBatch));
    cublasHandle_t blas = nullptr;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, stream));
    square(blas, input, output, static_cast<float**>(table), stream);
    print_digest(output);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    square(blas, input, output, static_cast<float**>(table), stream);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
