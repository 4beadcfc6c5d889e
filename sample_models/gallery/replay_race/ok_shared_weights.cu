// Correct: two graphs run at the same time, and share only weights that both just read.
#include "common.hpp"

int main() {
    float* weights = device_floats(kCount, 1);
    const cudaStream_t streams[] = {create_stream(), create_stream()};
    float* outputs[] = {device_floats(kCount, 0), device_floats(kCount, 0)};

    cudaGraphExec_t execs[2];
    for (int i = 0; i < 2; ++i) {
        CHECK(cudaStreamBeginCapture(streams[i], cudaStreamCaptureModeGlobal));
        CHECK(cudaMemsetAsync(outputs[i], 0, kBytes, streams[i]));
        accumulate<<<kBlocks, kThreads, 0, streams[i]>>>(outputs[i], weights, kCount);
        transform<<<kBlocks, kThreads, 0, streams[i]>>>(outputs[i], outputs[i], kCount, 10000);
        execs[i] = finish_capture(streams[i]);
    }

    for (int request = 0; request < 6; ++request)
        CHECK(cudaGraphLaunch(execs[request % 2], streams[request % 2]));
    for (const float* output : outputs) print_digest(output);
}
