// Correct: the graphs are small because attention runs eagerly between them, and it takes most of the time.
#include "common.hpp"

int main() {
    constexpr int kLayers = 8;
    const cudaStream_t stream = create_stream();
    float* hidden = device_floats(kCount, 1);
    float* bias = device_floats(kCount, 0.1f);

    cudaGraphExec_t pieces[kLayers];
    for (cudaGraphExec_t& piece : pieces) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        scale<<<kBlocks, kThreads, 0, stream>>>(hidden, kCount, 0.5f);
        accumulate<<<kBlocks, kThreads, 0, stream>>>(hidden, bias, kCount);
        piece = finish_capture(stream);
    }

    for (int length = 1; length <= 200; ++length) {
        for (const cudaGraphExec_t piece : pieces) {
            // expect: note[small-graphs]
            CHECK(cudaGraphLaunch(piece, stream));
            transform<<<kBlocks, kThreads, 0, stream>>>(hidden, hidden, kCount, 5000 + length);
        }
        CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(hidden);
}
