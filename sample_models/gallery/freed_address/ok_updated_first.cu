// Correct: the weights are replaced, and the whole graph is updated from a new capture before it runs again.
#include "common.hpp"

cudaGraph_t capture(float* output, const float* weights, cudaStream_t stream) {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, weights, kCount);
    scale<<<kBlocks, kThreads, 0, stream>>>(output, kCount, 0.5f);
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    float* weights = device_floats(kCount, 1);
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaGraphInstantiate(&exec, capture(output, weights, stream)));
    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);

    float* new_weights = device_floats(kCount, 2);
    CHECK(cudaFree(weights));
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(exec, capture(output, new_weights, stream), &result));
    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}
