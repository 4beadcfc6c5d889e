// The captured step waits for an upload that was issued outside the capture.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    const cudaStream_t uploads = create_stream();
    const cudaEvent_t uploaded = create_event();
    float* batch = pinned_floats(kCount, 1);
    float* input = device_floats(kCount, 0);
    float* output = device_floats(kCount, 0);
    CHECK(cudaMemcpyAsync(input, batch, kBytes, cudaMemcpyHostToDevice, uploads));
    CHECK(cudaEventRecord(uploaded, uploads));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: error[outside-dependency]
    cudaStreamWaitEvent(stream, uploaded);
    transform<<<kBlocks, kThreads, 0, stream>>>(output, input, kCount, 1);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
