// Correct: two graphs on two streams use one scratch buffer, and an event makes each wait for the other.
#include "common.hpp"

int main() {
    const cudaStream_t streams[] = {create_stream(), create_stream()};
    const cudaEvent_t scratch_free = create_event();
    float* data[] = {device_floats(kCount, 1), device_floats(kCount, 2)};
    float* scratch = device_floats(kCount, 0);

    cudaGraphExec_t execs[2];
    for (int i = 0; i < 2; ++i) {
        CHECK(cudaStreamBeginCapture(streams[i], cudaStreamCaptureModeGlobal));
        CHECK(cudaMemcpyAsync(scratch, data[i], kBytes, cudaMemcpyDeviceToDevice, streams[i]));
        accumulate<<<kBlocks, kThreads, 0, streams[i]>>>(data[i], scratch, kCount);
        execs[i] = finish_capture(streams[i]);
    }

    for (int request = 0; request < 6; ++request) {
        const cudaStream_t stream = streams[request % 2];
        CHECK(cudaStreamWaitEvent(stream, scratch_free));
        CHECK(cudaGraphLaunch(execs[request % 2], stream));
        CHECK(cudaEventRecord(scratch_free, stream));
    }
    for (const float* result : data) print_digest(result);
}
