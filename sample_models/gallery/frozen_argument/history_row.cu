// Each step adds to its own row of a history, but the graph keeps the address of one row.
#include "common.hpp"

void advance(float* state, float* history, int step, cudaStream_t stream) {
    scale<<<kBlocks, kThreads, 0, stream>>>(state, kCount, 0.9f);
    // expect: warning[frozen-argument]
    accumulate<<<kBlocks, kThreads, 0, stream>>>(history + step * kCount, state, kCount);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 1);
    float* history = device_floats(10 * kCount, 0);
    int step = 0;
    for (; step < 3; ++step) advance(state, history, step, stream);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    advance(state, history, step, stream);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (; step < 10; ++step) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(history + 9 * kCount);
}
