// The pinned staging buffer is freed after the first launch, as if the graph had kept its contents.
#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* staging = pinned_floats(kCount, 1);
    float* input = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: error[dead-host-buffer]
    CHECK(cudaMemcpyAsync(input, staging, kBytes, cudaMemcpyHostToDevice, stream));
    cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(input);

    CHECK(cudaFreeHost(staging));
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(input);
}
