// The capture is thread-local, but that does not protect it from another thread's wait for the whole
// device. The latch only makes the unlucky timing certain.
#include <latch>
#include <thread>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    std::latch capturing(1);
    std::thread monitor([&] {
        capturing.wait();
        // expect: error[cross-thread-call]
        if (cudaDeviceSynchronize() != cudaSuccess) std::puts("health check failed");
    });

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, stream));
    capturing.count_down();
    monitor.join();
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
