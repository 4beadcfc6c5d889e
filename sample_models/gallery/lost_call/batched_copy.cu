// A batched copy cannot be captured. It fails without harming the capture, and nobody checks its status, so
// the graph runs on inputs that are never copied.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* keys = device_floats(kCount, 0);
    float* values = device_floats(kCount, 0);
    void* destinations[] = {keys, values};
    const void* sources[] = {device_floats(kCount, 1), device_floats(kCount, 2)};
    const size_t sizes[] = {kBytes, kBytes};
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    size_t first_copy = 0;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: error[lost-call]
    cudaMemcpyBatchAsync(destinations, sources, sizes, 2, &attributes, &first_copy, 1, stream);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(values, keys, kCount);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(values);
}
