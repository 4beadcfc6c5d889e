// The loop uploads a lookup table before each launch, though the table never changes.
// Light mode cannot see this: it takes GPU times.
#include "common.hpp"

int main() {
    constexpr int kTableCount = 16 << 20;
    constexpr size_t kTableBytes = kTableCount * sizeof(float);
    const cudaStream_t stream = create_stream();
    float* host_table = pinned_floats(kTableCount, 1);
    float* table = device_floats(kTableCount, 0);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(output, output, kCount, 2000);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, table, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int step = 0; step < 800; ++step) {
        // expect: warning[repeated-upload]
        CHECK(cudaMemcpyAsync(table, host_table, kTableBytes, cudaMemcpyHostToDevice, stream));
        CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(output);
}
