// A decoder launches one block for each token so far. The graph keeps the length at which it was captured.
#include "common.hpp"

__global__ void attend(float* cache) { cache[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

void decode(float* cache, int length, cudaStream_t stream) {
    // expect: warning[frozen-argument]
    attend<<<length, kThreads, 0, stream>>>(cache);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* cache = device_floats(kCount, 0);
    int length = 1;
    for (; length <= 3; ++length) decode(cache, length, stream);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    decode(cache, length, stream);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (; length <= 10; ++length) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(cache);
}
