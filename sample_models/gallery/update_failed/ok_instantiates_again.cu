// Correct: later decode steps have an extra kernel. The one update that fails is handled by instantiating.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* hidden = device_floats(kCount, 1);
    float* cache = device_floats(kCount, 0);

    cudaGraphExec_t exec = nullptr;
    for (int step = 1; step <= 12; ++step) {
        cudaGraph_t graph = nullptr;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        transform<<<kBlocks, kThreads, 0, stream>>>(hidden, hidden, kCount, 100000 + step);
        accumulate<<<kBlocks, kThreads, 0, stream>>>(cache, hidden, kCount);
        if (step > 6) scale<<<kBlocks, kThreads, 0, stream>>>(cache, kCount, 0.25f);
        CHECK(cudaStreamEndCapture(stream, &graph));

        cudaGraphExecUpdateResultInfo result;
        // expect: note[update-failed]
        if (exec != nullptr && cudaGraphExecUpdate(exec, graph, &result) != cudaSuccess) {
            cudaGetLastError();
            CHECK(cudaGraphExecDestroy(exec));
            exec = nullptr;
        }
        if (exec == nullptr) CHECK(cudaGraphInstantiate(&exec, graph));
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(cache);
}
