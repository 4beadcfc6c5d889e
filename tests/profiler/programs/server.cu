// Serves for as long as a file exists, if one is given, else for 200,000 requests. One fault comes at the
// start. The other comes at the end, in the graph that was captured at the start.
#include <unistd.h>

#include "common.hpp"

int main(int count, char** arguments) {
    const cudaStream_t stream = create_stream();
    float* weights = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    cudaGraph_t broken = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    cudaStreamSynchronize(stream);
    cudaStreamEndCapture(stream, &broken);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int layer = 0; layer < 5; ++layer) accumulate<<<1, kThreads, 0, stream>>>(output, weights, kThreads);
    const cudaGraphExec_t exec = finish_capture(stream);
    for (int request = 0; count > 1 ? access(arguments[1], F_OK) == 0 : request < 200'000; ++request) {
        CHECK(cudaGraphLaunch(exec, stream));
        if (count == 1) continue;
        CHECK(cudaStreamSynchronize(stream));
        usleep(2000);
    }
    CHECK(cudaFree(weights));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));
    std::puts("served");
}
