// Each tiny kernel has a graph of its own, so the program pays for as many launches as it would eagerly.
// Light mode cannot see this: it takes GPU times.
#include "common.hpp"

int main() {
    constexpr int kLayers = 24;
    const cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 1);

    cudaGraphExec_t layers[kLayers];
    for (cudaGraphExec_t& layer : layers) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        transform<<<kBlocks, kThreads, 0, stream>>>(state, state, kCount, 1);
        layer = finish_capture(stream);
    }

    for (int step = 0; step < 600; ++step) {
        for (const cudaGraphExec_t layer : layers) {
            // expect: warning[small-graphs]
            CHECK(cudaGraphLaunch(layer, stream));
        }
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(state);
}
