// A watchdog thread polls the event of some earlier work. In global mode, that invalidates a capture on
// any other thread. The latches only make the unlucky timing certain.
#include <latch>
#include <thread>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    cudaStream_t transfers = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    cudaEvent_t transferred = create_event();
    CHECK(cudaMemsetAsync(device_floats(kCount, 1), 0, kBytes, transfers));
    CHECK(cudaEventRecord(transferred, transfers));

    std::latch capturing(1);
    std::thread watchdog([&] {
        CHECK(cudaSetDevice(0));
        capturing.wait();
        // expect: error[cross-thread-call]
        if (cudaEventQuery(transferred) != cudaSuccess) std::puts("the transfer has not finished");
    });

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, stream));
    capturing.count_down();
    watchdog.join();
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
}
