// The captured copy reads a vector that is gone by the first launch.
#include <vector>

#include "common.hpp"

namespace {

void upload_mask(float* mask, cudaStream_t stream) {
    const std::vector<float> ones(kCount, 1);
    // expect: error[dead-host-buffer]
    CHECK(cudaMemcpyAsync(mask, ones.data(), kBytes, cudaMemcpyHostToDevice, stream));
}

}  // namespace

int main() {
    cudaStream_t stream = create_stream();
    float* mask = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    upload_mask(mask, stream);
    cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(mask);
}
