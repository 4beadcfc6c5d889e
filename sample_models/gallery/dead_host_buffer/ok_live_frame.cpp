// Correct: the graph uploads a stack array. The function that captured the copy has returned, but the array
// belongs to its caller, which also makes every launch.
#include "common.hpp"

namespace {

constexpr int kGains = 16;

[[gnu::noinline]] cudaGraphExec_t capture_upload(float* device, const float* host, cudaStream_t stream) {
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(device, host, kGains * sizeof(float), cudaMemcpyHostToDevice, stream));
    return finish_capture(stream);
}

[[gnu::noinline]] void run(float* device, cudaStream_t stream) {
    float gains[kGains] = {};
    cudaGraphExec_t exec = capture_upload(device, gains, stream);
    for (int step = 1; step <= 4; ++step) {
        fill_host(gains, kGains, static_cast<float>(step));
        CHECK(cudaGraphLaunch(exec, stream));
        print_digest(device);
    }
    CHECK(cudaGraphExecDestroy(exec));
}

}  // namespace

int main() { run(device_floats(kCount, 0), create_stream()); }
