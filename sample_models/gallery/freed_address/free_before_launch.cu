// The bias is freed once set-up is over, but the graph still reads it. Linked with the static runtime.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* bias = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, bias, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);
    // expect: error[freed-address]
    CHECK(cudaFree(bias));

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}
