// Correct: every replay uploads the same few boundary values, which costs next to nothing.
#include "common.hpp"

int main() {
    constexpr int kBoundaryCount = 16;
    const cudaStream_t stream = create_stream();
    float* boundary = pinned_floats(kBoundaryCount, 1);
    float* field = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(field, boundary, kBoundaryCount * sizeof(float), cudaMemcpyHostToDevice, stream));
    transform<<<kBlocks, kThreads, 0, stream>>>(field, field, kCount, 20000);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int step = 0; step < 300; ++step) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(field);
}
