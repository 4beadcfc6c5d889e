// The weights are freed, and an unrelated buffer gets their address. Replays read it and nothing fails.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    float* weights = device_floats(kCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, weights, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));

    // expect: error[freed-address]
    CHECK(cudaFree(weights));
    float* histogram = device_floats(kCount, 100);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
    print_digest(histogram);
}
