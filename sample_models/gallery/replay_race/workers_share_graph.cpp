// Worker threads launch the main thread's executable graph with no lock. Graph objects are not thread-safe.
#include <latch>
#include <thread>
#include <vector>

#include "common.hpp"

int main() {
    constexpr int kWorkers = 4;
    constexpr int kRequestCount = 16 << 20;
    cudaStream_t stream = create_stream();
    float* input = device_floats(kRequestCount, 1);
    float* output = device_floats(kRequestCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int layer = 0; layer < 4; ++layer) {
        CHECK(
            cudaMemcpyAsync(output, input, kRequestCount * sizeof(float), cudaMemcpyDeviceToDevice, stream));
    }
    cudaGraphExec_t exec = finish_capture(stream);

    std::latch ready(kWorkers);
    const auto serve = [&] {
        cudaStream_t own_stream = create_stream();
        ready.arrive_and_wait();
        for (int request = 0; request < 100; ++request) {
            // expect: warning[replay-race]
            CHECK(cudaGraphLaunch(exec, own_stream));
        }
        CHECK(cudaStreamSynchronize(own_stream));
    };
    std::vector<std::thread> workers(kWorkers);
    for (std::thread& worker : workers) worker = std::thread(serve);
    for (std::thread& worker : workers) worker.join();
    print_digest(output);
}
