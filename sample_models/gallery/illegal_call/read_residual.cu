// A solver reads its residual back after each sweep. Waiting for the stream is illegal once it is capturing.
#include "common.hpp"

float sweep(float* field, float* residual, cudaStream_t stream) {
    scale<<<kBlocks, kThreads, 0, stream>>>(field, kCount, 0.5f);
    CHECK(cudaMemcpyAsync(residual, field, sizeof(float), cudaMemcpyDeviceToHost, stream));
    // expect: error[illegal-call]
    CHECK(cudaStreamSynchronize(stream));
    return *residual;
}

int main() {
    const cudaStream_t stream = create_stream();
    float* field = device_floats(kCount, 8);
    float* residual = pinned_floats(1, 0);
    for (int i = 0; i < 3; ++i) std::printf("residual %g\n", sweep(field, residual, stream));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    sweep(field, residual, stream);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(field);
}
