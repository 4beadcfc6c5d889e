// Correct: in relaxed mode, both the capturing thread and another may allocate and free.
#include <thread>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* retired = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    void* output = nullptr;
    CHECK(cudaMalloc(&output, kBytes));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, stream));
    std::thread([&] { CHECK(cudaFree(retired)); }).join();
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(static_cast<float*>(output));
}
