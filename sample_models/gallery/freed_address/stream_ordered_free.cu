// A buffer from the stream-ordered pool goes back to it after the first launch, but there is a second.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 1);
    float* scratch = nullptr;
    CHECK(cudaMallocAsync(&scratch, kBytes, stream));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(scratch, data, kCount, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, scratch, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);

    CHECK(cudaGraphLaunch(exec, stream));
    // expect: error[freed-address]
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(data);
}
