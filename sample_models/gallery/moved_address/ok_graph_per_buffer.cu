// Correct: one line fills two buffers in turn, and each buffer has its own graph.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* frame = pinned_floats(kCount, 0);
    float* inputs[] = {device_floats(kCount, 0), device_floats(kCount, 0)};
    float* output = device_floats(kCount, 0);

    cudaGraphExec_t execs[2] = {};
    for (int step = 0; step < 8; ++step) {
        const int slot = step % 2;
        fill_host(frame, kCount, step);
        CHECK(cudaMemcpyAsync(inputs[slot], frame, kBytes, cudaMemcpyHostToDevice, stream));
        if (execs[slot] == nullptr) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            transform<<<kBlocks, kThreads, 0, stream>>>(output, inputs[slot], kCount, 1);
            execs[slot] = finish_capture(stream);
        }
        CHECK(cudaGraphLaunch(execs[slot], stream));
        print_digest(output);
    }
}
