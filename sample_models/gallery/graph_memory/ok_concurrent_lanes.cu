// Correct: each lane's graph holds its own activations, because the lanes run at the same time.
#include "common.hpp"

int main() {
    constexpr int kLanes = 6;
    constexpr int kActivationCount = 16 << 20;
    struct {
        cudaStream_t stream = create_stream();
        float* activations = nullptr;
        cudaGraphExec_t exec = nullptr;
    } lanes[kLanes];

    for (auto& [stream, activations, exec] : lanes) {
        cudaGraph_t graph = nullptr;
        // expect: note[graph-memory]
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CHECK(cudaMallocAsync(&activations, kActivationCount * sizeof(float), stream));
        CHECK(cudaMemsetAsync(activations, 0, kActivationCount * sizeof(float), stream));
        transform<<<kBlocks, kThreads, 0, stream>>>(activations, activations, kActivationCount, 20);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    }

    for (int round = 0; round < 10; ++round) {
        for (const auto& lane : lanes) CHECK(cudaGraphLaunch(lane.exec, lane.stream));
        CHECK(cudaDeviceSynchronize());
    }
    for (const auto& lane : lanes) print_digest(lane.activations);
}
