// Correct: the wait for the upload is an external event node, which each launch evaluates anew.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    const cudaStream_t uploads = create_stream();
    const cudaEvent_t uploaded = create_event();
    float* batch = pinned_floats(kCount, 0);
    float* input = device_floats(kCount, 0);
    float* total = device_floats(kCount, 0);
    CHECK(cudaEventRecord(uploaded, uploads));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaStreamWaitEvent(stream, uploaded, cudaEventWaitExternal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, input, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int step = 1; step <= 4; ++step) {
        fill_host(batch, kCount, step);
        CHECK(cudaMemcpyAsync(input, batch, kBytes, cudaMemcpyHostToDevice, uploads));
        CHECK(cudaEventRecord(uploaded, uploads));
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(total);
}
