// The fork has its join, but an illegal call makes the step return before it. That call is the only fault.
// The program then runs the step eagerly.
#include "common.hpp"

bool step(float* left, float* right, cudaStream_t stream) {
    const cudaStream_t side = create_stream();
    const cudaEvent_t forked = create_event();
    const cudaEvent_t joined = create_event();
    CHECK(cudaEventRecord(forked, stream));
    CHECK(cudaStreamWaitEvent(side, forked));
    scale<<<kBlocks, kThreads, 0, side>>>(right, kCount, 3);
    scale<<<kBlocks, kThreads, 0, stream>>>(left, kCount, 2);
    // expect: error[illegal-call]
    if (cudaStreamSynchronize(stream) != cudaSuccess) return false;
    CHECK(cudaEventRecord(joined, side));
    CHECK(cudaStreamWaitEvent(stream, joined));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(left, right, kCount);
    return true;
}

int main() {
    const cudaStream_t stream = create_stream();
    float* left = device_floats(kCount, 1);
    float* right = device_floats(kCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (step(left, right, stream)) {
        CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    } else {
        cudaGraph_t discarded = nullptr;
        cudaStreamEndCapture(stream, &discarded);
        cudaGetLastError();
        step(left, right, create_stream());
    }
    print_digest(left);
}
