// Each decode step is captured and used to update one executable graph. Every fourth step has an extra
// kernel, so its update fails. The status is ignored, and the previous step runs again.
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
        if (step % 4 == 0) scale<<<kBlocks, kThreads, 0, stream>>>(cache, kCount, 0.25f);
        CHECK(cudaStreamEndCapture(stream, &graph));

        if (exec == nullptr) {
            CHECK(cudaGraphInstantiate(&exec, graph));
        } else {
            cudaGraphExecUpdateResultInfo result;
            // expect: warning[update-failed]
            cudaGraphExecUpdate(exec, graph, &result);
        }
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(cache);
}
