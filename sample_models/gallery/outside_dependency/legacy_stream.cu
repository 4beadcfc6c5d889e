// The capturing stream is a blocking one, so a call on the legacy stream would have to wait for the capture.
#include "common.hpp"

int main() {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreate(&stream));
    float* input = device_floats(kCount, 1);
    float* total = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<kBlocks, kThreads, 0, stream>>>(input, kCount, 2);
    // expect: error[outside-dependency]
    cudaMemset(total, 0, kBytes);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, input, kCount);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(total);
}
