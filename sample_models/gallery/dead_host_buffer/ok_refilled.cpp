// Correct: a pinned buffer and a plain one both outlive the graph, and get new contents before each launch.
#include <vector>

#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* tokens = pinned_floats(kCount, 0);
    std::vector<float> positions(kCount);
    float* device_tokens = device_floats(kCount, 0);
    float* device_positions = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(device_tokens, tokens, kBytes, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(device_positions, positions.data(), kBytes, cudaMemcpyHostToDevice, stream));
    cudaGraphExec_t exec = finish_capture(stream);

    for (int step = 1; step <= 4; ++step) {
        fill_host(tokens, kCount, static_cast<float>(10 * step));
        fill_host(positions.data(), kCount, static_cast<float>(step));
        CHECK(cudaGraphLaunch(exec, stream));
        print_digest(device_tokens);
        print_digest(device_positions);
    }
}
