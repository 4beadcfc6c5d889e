// A loader thread pins its next batch while the main thread captures in global mode. The latch only makes
// the unlucky timing certain.
#include <latch>
#include <thread>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    std::latch capturing(1);
    void* next_batch = nullptr;
    std::thread loader([&] {
        capturing.wait();
        // expect: error[cross-thread-call]
        if (cudaMallocHost(&next_batch, kBytes) != cudaSuccess) std::puts("could not pin the next batch");
    });

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, stream));
    capturing.count_down();
    loader.join();
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
