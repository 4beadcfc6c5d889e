// Correct: the capture is cut at each attention layer, which runs eagerly. Two of those are adjacent, so the
// piece between them is empty.
#include "common.hpp"

int main() {
    constexpr int kPieces = 3;
    constexpr int kKernelsInPiece[kPieces] = {4, 0, 4};
    const cudaStream_t stream = create_stream();
    float* hidden = device_floats(kCount, 1);

    cudaGraphExec_t pieces[kPieces];
    for (int piece = 0; piece < kPieces; ++piece) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int i = 0; i < kKernelsInPiece[piece]; ++i) {
            scale<<<kBlocks, kThreads, 0, stream>>>(hidden, kCount, 0.9f);
        }
        pieces[piece] = finish_capture(stream);
    }

    for (int step = 0; step < 3; ++step) {
        for (int piece = 0; piece < kPieces; ++piece) {
            if (piece > 0) transform<<<kBlocks, kThreads, 0, stream>>>(hidden, hidden, kCount, 10000);
            // expect: note[empty-graph]
            CHECK(cudaGraphLaunch(pieces[piece], stream));
        }
    }
    print_digest(hidden);
}
