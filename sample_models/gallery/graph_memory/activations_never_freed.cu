// Each batch size's graph allocates its activations and never frees them. The graphs run one at a time, yet
// every one of them holds its own memory.
#include "common.hpp"

int main() {
    constexpr int kSizes = 16;
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);

    cudaGraphExec_t execs[kSizes];
    for (int size = 0; size < kSizes; ++size) {
        const int count = (kSizes + size) << 20;
        float* activations = nullptr;
        cudaGraph_t graph = nullptr;
        // expect: warning[graph-memory]
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CHECK(cudaMallocAsync(&activations, count * sizeof(float), stream));
        CHECK(cudaMemsetAsync(activations, 0, count * sizeof(float), stream));
        transform<<<kBlocks, kThreads, 0, stream>>>(activations, activations, count, 1);
        accumulate<<<kBlocks, kThreads, 0, stream>>>(output, activations, kCount);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&execs[size], graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
        CHECK(cudaGraphLaunch(execs[size], stream));
        CHECK(cudaStreamSynchronize(stream));
    }

    for (int request = 0; request < 64; ++request) CHECK(cudaGraphLaunch(execs[request % kSizes], stream));
    print_digest(output);
}
