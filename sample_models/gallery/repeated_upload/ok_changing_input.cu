// Correct: the upload takes most of each replay, but it carries a new frame every time.
#include "common.hpp"

int main() {
    constexpr int kFrameCount = 1 << 20;
    const cudaStream_t stream = create_stream();
    float* host_frame = pinned_floats(kFrameCount, 0);
    float* frame = device_floats(kFrameCount, 0);
    float* total = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(frame, host_frame, kFrameCount * sizeof(float), cudaMemcpyHostToDevice, stream));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, frame, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int step = 0; step < 200; ++step) {
        fill_host(host_frame, kFrameCount, step);
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(total);
}
