// A library keeps one workspace for each stream. The warm-up ran on another stream than the capture, so the
// capture's workspace is still to be allocated.
#include "common.hpp"

float* workspace_for(cudaStream_t stream) {
    static struct {
        cudaStream_t stream;
        float* workspace;
    } slots[8];
    int slot = 0;
    while (slots[slot].workspace != nullptr && slots[slot].stream != stream) ++slot;
    if (slots[slot].workspace == nullptr) {
        slots[slot].stream = stream;
        // expect: error[missing-warmup]
        CHECK(cudaMalloc(&slots[slot].workspace, kBytes));
    }
    return slots[slot].workspace;
}

void layer(float* data, cudaStream_t stream) {
    float* workspace = workspace_for(stream);
    transform<<<kBlocks, kThreads, 0, stream>>>(workspace, data, kCount, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, workspace, kCount);
}

int main() {
    float* data = device_floats(kCount, 1);
    const cudaStream_t warmup_stream = create_stream();
    for (int i = 0; i < 3; ++i) layer(data, warmup_stream);
    CHECK(cudaStreamSynchronize(warmup_stream));

    const cudaStream_t stream = create_stream();
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    layer(data, stream);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(data);
}
