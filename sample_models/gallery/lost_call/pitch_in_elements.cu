// A 2D copy is given its pitches in elements where CUDA wants bytes. The call is refused, its status is
// ignored, and the graph lacks the copy.
// Light mode cannot see this: the runtime refuses the call without asking the driver.
#include "common.hpp"

int main() {
    constexpr int kSide = 128;
    constexpr size_t kRowBytes = kSide * sizeof(float);
    const cudaStream_t stream = create_stream();
    float* image = device_floats(kCount, 1);
    float* tile = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: error[lost-call]
    cudaMemcpy2DAsync(tile, kSide, image, kSide, kRowBytes, kSide, cudaMemcpyDeviceToDevice, stream);
    scale<<<kBlocks, kThreads, 0, stream>>>(tile, kCount, 2);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(tile);
}
