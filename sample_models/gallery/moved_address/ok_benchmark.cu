// Correct: a benchmark prepares an input and a graph for each case, then replays each on its unchanged input.
#include "common.hpp"

int main() {
    constexpr int kCases = 3;
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);

    cudaGraphExec_t cases[kCases];
    for (int i = 0; i < kCases; ++i) {
        float* input = device_floats(kCount, i);
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        transform<<<kBlocks, kThreads, 0, stream>>>(output, input, kCount, 5000 << i);
        cases[i] = finish_capture(stream);
    }

    for (const cudaGraphExec_t exec : cases) {
        for (int repeat = 0; repeat < 20; ++repeat) CHECK(cudaGraphLaunch(exec, stream));
        print_digest(output);
    }
}
