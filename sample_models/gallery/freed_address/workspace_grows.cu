// All batch sizes share one workspace. A larger batch replaces it, and the smaller batch's graph keeps the
// old address.
#include "common.hpp"

float* workspace = nullptr;
int workspace_count = 0;

void reserve(int count) {
    if (count <= workspace_count) return;
    // expect: error[freed-address]
    CHECK(cudaFree(workspace));
    CHECK(cudaMalloc(&workspace, count * sizeof(float)));
    workspace_count = count;
}

void layer(float* data, int count, cudaStream_t stream) {
    reserve(count);
    transform<<<kBlocks, kThreads, 0, stream>>>(workspace, data, count, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, workspace, count);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(8 * kCount, 1);
    layer(data, kCount, stream);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    layer(data, kCount, stream);
    const cudaGraphExec_t small_batch = finish_capture(stream);

    layer(data, 8 * kCount, stream);
    CHECK(cudaGraphLaunch(small_batch, stream));
    print_digest(data);
}
