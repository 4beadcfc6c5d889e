// A layer allocates its scratch buffer on every call, so no warm-up helps. It checks no status, and the
// program only learns of the failure several failed calls later, when the capture ends.
#include "common.hpp"

void layer(float* data, cudaStream_t stream) {
    float* scratch = nullptr;
    // expect: error[illegal-call]
    cudaMalloc(&scratch, kBytes);
    transform<<<kBlocks, kThreads, 0, stream>>>(scratch, data, kCount, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, scratch, kCount);
    cudaFree(scratch);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 1);
    for (int i = 0; i < 3; ++i) layer(data, stream);
    CHECK(cudaStreamSynchronize(stream));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    layer(data, stream);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(data);
}
