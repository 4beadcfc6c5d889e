// Statistics are gathered on a second stream, which the main stream never waits for.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    const cudaStream_t side = create_stream();
    const cudaEvent_t produced = create_event();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    float* statistics = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(output, input, kCount, 1);
    CHECK(cudaEventRecord(produced, stream));
    // expect: error[unjoined-stream]
    CHECK(cudaStreamWaitEvent(side, produced));
    accumulate<<<kBlocks, kThreads, 0, side>>>(statistics, output, kCount);
    scale<<<kBlocks, kThreads, 0, stream>>>(input, kCount, 2);
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(statistics);
}
