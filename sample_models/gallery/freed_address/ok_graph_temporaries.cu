// Correct: the scratch buffer is allocated and freed by nodes of the graph, on every launch.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int layer = 0; layer < 2; ++layer) {
        float* scratch = nullptr;
        CHECK(cudaMallocAsync(&scratch, kBytes, stream));
        transform<<<kBlocks, kThreads, 0, stream>>>(scratch, data, kCount, 1);
        accumulate<<<kBlocks, kThreads, 0, stream>>>(data, scratch, kCount);
        CHECK(cudaFreeAsync(scratch, stream));
    }
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(data);
}
