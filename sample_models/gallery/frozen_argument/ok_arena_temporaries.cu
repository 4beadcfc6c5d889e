// Correct: each step takes a new temporary from an arena, and the graph may keep using its own.
#include "common.hpp"

void step(float* total, float*& arena, cudaStream_t stream) {
    float* temporary = arena;
    arena += kCount;
    transform<<<kBlocks, kThreads, 0, stream>>>(temporary, total, kCount, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, temporary, kCount);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* total = device_floats(kCount, 1);
    float* arena = device_floats(4 * kCount, 0);
    for (int i = 0; i < 3; ++i) step(total, arena, stream);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step(total, arena, stream);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 6; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(total);
}
