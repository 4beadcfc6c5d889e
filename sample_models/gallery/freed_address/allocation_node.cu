// One graph allocates a result that another reads. The result is freed, and only the reader runs again.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    float* encoded = nullptr;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&encoded, kBytes, stream));
    transform<<<kBlocks, kThreads, 0, stream>>>(encoded, input, kCount, 1);
    const cudaGraphExec_t encoder = finish_capture(stream);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, encoded, kCount);
    const cudaGraphExec_t decoder = finish_capture(stream);

    CHECK(cudaGraphLaunch(encoder, stream));
    CHECK(cudaGraphLaunch(decoder, stream));
    // expect: error[freed-address]
    CHECK(cudaFreeAsync(encoded, stream));
    CHECK(cudaGraphLaunch(decoder, stream));
    print_digest(output);
}
