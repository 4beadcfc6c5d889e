// Two graphs share a workspace, and destroying either releases it. Training goes on after evaluation ends.
#include "common.hpp"

float* workspace = nullptr;

cudaGraphExec_t capture_step(float* data, cudaStream_t stream) {
    if (workspace == nullptr) CHECK(cudaMalloc(&workspace, kBytes));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(workspace, data, kCount, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, workspace, kCount);
    return finish_capture(stream);
}

void destroy_step(cudaGraphExec_t exec) {
    CHECK(cudaGraphExecDestroy(exec));
    // expect: error[freed-address]
    CHECK(cudaFree(workspace));
    workspace = nullptr;
}

int main() {
    const cudaStream_t stream = create_stream();
    float* training_data = device_floats(kCount, 1);
    float* evaluation_data = device_floats(kCount, 2);
    const cudaGraphExec_t training = capture_step(training_data, stream);
    const cudaGraphExec_t evaluation = capture_step(evaluation_data, stream);

    CHECK(cudaGraphLaunch(evaluation, stream));
    print_digest(evaluation_data);
    destroy_step(evaluation);

    CHECK(cudaGraphLaunch(training, stream));
    print_digest(training_data);
}
