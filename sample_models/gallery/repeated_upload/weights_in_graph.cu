// The upload of the weights was captured along with the work, so every replay repeats it.
// Light mode cannot see this: it takes GPU times.
#include "common.hpp"

int main() {
    constexpr int kWeightCount = 16 << 20;
    constexpr size_t kWeightBytes = kWeightCount * sizeof(float);
    const cudaStream_t stream = create_stream();
    float* host_weights = pinned_floats(kWeightCount, 1);
    float* weights = device_floats(kWeightCount, 0);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: warning[repeated-upload]
    CHECK(cudaMemcpyAsync(weights, host_weights, kWeightBytes, cudaMemcpyHostToDevice, stream));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, weights, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int step = 0; step < 800; ++step) {
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(output);
}
