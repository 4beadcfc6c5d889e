// The total is cleared by cudaMemset, which uses the legacy stream. Replays never clear it, so it grows.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* total = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: error[escaped-work]
    CHECK(cudaMemset(total, 0, kBytes));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, input, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaDeviceSynchronize());

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(total);
}
