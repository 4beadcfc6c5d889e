// Correct: each step is captured anew, but only to update one executable graph, which costs little.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 1);

    cudaGraphExec_t exec = nullptr;
    for (int step = 1; step <= 100; ++step) {
        cudaGraph_t graph = nullptr;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        transform<<<kBlocks, kThreads, 0, stream>>>(state, state, kCount, 100000);
        scale<<<kBlocks, kThreads, 0, stream>>>(state, kCount, 1.0f / step);
        CHECK(cudaStreamEndCapture(stream, &graph));

        if (exec == nullptr) {
            CHECK(cudaGraphInstantiate(&exec, graph));
        } else {
            cudaGraphExecUpdateResultInfo result;
            CHECK(cudaGraphExecUpdate(exec, graph, &result));
        }
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(state);
}
