// One argument changes with the step, so the program builds a new graph for every launch. Building takes far
// longer than running.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 1);

    for (int step = 1; step <= 150; ++step) {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t exec = nullptr;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        scale<<<kBlocks, kThreads, 0, stream>>>(state, kCount, 1.0f / step);
        for (int layer = 0; layer < 60; ++layer) {
            transform<<<kBlocks, kThreads, 0, stream>>>(state, state, kCount, 1);
        }
        CHECK(cudaStreamEndCapture(stream, &graph));
        // expect: warning[recapture-churn]
        CHECK(cudaGraphInstantiate(&exec, graph));
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGraphExecDestroy(exec));
        CHECK(cudaGraphDestroy(graph));
    }
    print_digest(state);
}
