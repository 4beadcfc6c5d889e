// Correct: during a capture, another thread takes a snapshot of the weights on a stream of its own.
#include <thread>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    cudaStream_t snapshots = create_stream();
    float* weights = device_floats(kCount, 1);
    float* snapshot = device_floats(kCount, 0);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(cudaMemcpyAsync(output, weights, kBytes, cudaMemcpyDeviceToDevice, stream));
    std::thread([&] {
        CHECK(cudaMemcpyAsync(snapshot, weights, kBytes, cudaMemcpyDeviceToDevice, snapshots));
        CHECK(cudaStreamSynchronize(snapshots));
    }).join();
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
    print_digest(snapshot);
}
