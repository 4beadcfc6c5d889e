// The host swaps its two input buffers after each frame. The graph always reads the first, so every other
// frame is stale.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* frame = pinned_floats(kCount, 0);
    float* front = device_floats(kCount, 0);
    float* back = device_floats(kCount, 0);
    float* output = device_floats(kCount, 0);

    cudaGraphExec_t exec = nullptr;
    for (int step = 0; step < 8; ++step) {
        fill_host(frame, kCount, step);
        // expect: warning[moved-address]
        CHECK(cudaMemcpyAsync(front, frame, kBytes, cudaMemcpyHostToDevice, stream));
        if (exec == nullptr) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            transform<<<kBlocks, kThreads, 0, stream>>>(output, front, kCount, 1);
            exec = finish_capture(stream);
        }
        CHECK(cudaGraphLaunch(exec, stream));
        print_digest(output);
        float* shown = front;
        front = back;
        back = shown;
    }
}
