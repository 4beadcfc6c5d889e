// Correct: a library builds a constant table on first use. It steps outside the capture on purpose, fills
// the table on its own stream and waits for it.
#include "common.hpp"

const float* constant_table() {
    static float* table = nullptr;
    if (table != nullptr) return table;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    const cudaStream_t setup = create_stream();
    CHECK(cudaMalloc(&table, kBytes));
    CHECK(cudaMemsetAsync(table, 0, kBytes, setup));
    transform<<<kBlocks, kThreads, 0, setup>>>(table, table, kCount, 3);
    CHECK(cudaStreamSynchronize(setup));
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    return table;
}

int main() {
    const cudaStream_t stream = create_stream();
    float* total = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const float* table = constant_table();
    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, table, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(total);
}
