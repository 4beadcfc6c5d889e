// Correct: the kernels' first launches are captured. Loading their module on demand is legal there.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(output, input, kCount, 4);
    scale<<<kBlocks, kThreads, 0, stream>>>(output, kCount, 2);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
