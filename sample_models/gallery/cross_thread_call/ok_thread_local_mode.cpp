// Correct: another thread pins memory and polls an event during a capture, which thread-local mode permits.
#include <latch>
#include <thread>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    cudaEvent_t ready = create_event();
    CHECK(cudaEventRecord(ready, create_stream()));
    CHECK(cudaEventSynchronize(ready));

    std::latch capturing(1);
    std::thread loader([&] {
        capturing.wait();
        float* batch = pinned_floats(kCount, 2);
        CHECK(cudaEventQuery(ready));
        CHECK(cudaFreeHost(batch));
    });

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, stream));
    capturing.count_down();
    loader.join();
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
