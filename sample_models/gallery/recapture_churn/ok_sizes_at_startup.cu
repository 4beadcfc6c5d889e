// Correct: a server captures a graph for each batch size at start-up. This short run uses few of them, and
// launches about as often as it captured.
#include "common.hpp"

int main() {
    constexpr int kSizes = 32;
    const cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    cudaGraphExec_t execs[kSizes];
    for (int size = 1; size <= kSizes; ++size) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        transform<<<size, kThreads, 0, stream>>>(output, input, size * kThreads, 10000);
        scale<<<size, kThreads, 0, stream>>>(output, size * kThreads, 2);
        execs[size - 1] = finish_capture(stream);
    }

    for (int request = 0; request < 40; ++request) {
        CHECK(cudaGraphLaunch(execs[request * request % kSizes], stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(output);
}
