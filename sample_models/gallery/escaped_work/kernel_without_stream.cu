// One launch names no stream. It runs once, at capture time, and the graph goes without it.
#include "common.hpp"

void add_bias(float* data, const float* bias) {
    // expect: error[escaped-work]
    accumulate<<<kBlocks, kThreads>>>(data, bias, kCount);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* bias = device_floats(kCount, 0.5f);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(output, input, kCount, 1);
    add_bias(output, bias);
    scale<<<kBlocks, kThreads, 0, stream>>>(output, kCount, 2);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaDeviceSynchronize());

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}
