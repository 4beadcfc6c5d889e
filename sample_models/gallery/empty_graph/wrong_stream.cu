// The model works on a stream of its own, while another one is captured. The graph has no nodes.
#include "common.hpp"

struct Model {
    cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 1);

    void step() { scale<<<kBlocks, kThreads, 0, stream>>>(state, kCount, 2); }
};

int main() {
    Model model;
    const cudaStream_t stream = create_stream();

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    model.step();
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 3; ++i) {
        // expect: warning[empty-graph]
        CHECK(cudaGraphLaunch(exec, stream));
    }
    print_digest(model.state);
}
