// Built with per-thread default streams. It tries a capture and runs eagerly when that fails, which it
// always does: the step waits for the whole device. The results are right, but no graph is ever used.
#include "common.hpp"

void step(float* data) {
    scale<<<kBlocks, kThreads>>>(data, kCount, 2);
    // expect: error[illegal-call]
    cudaDeviceSynchronize();
}

int main() {
    float* data = device_floats(kCount, 1);
    step(data);

    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
    step(data);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    if (cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess) {
        CHECK(cudaGraphInstantiate(&exec, graph));
    }
    cudaGetLastError();

    for (int i = 0; i < 3; ++i) {
        if (exec != nullptr) {
            CHECK(cudaGraphLaunch(exec, cudaStreamPerThread));
        } else {
            step(data);
        }
    }
    print_digest(data);
}
