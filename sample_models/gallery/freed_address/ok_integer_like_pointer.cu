// Correct: a request is identified by the address of its buffer. The kernel logs that number and never
// follows it, so the buffer may go.
#include "common.hpp"

__global__ void log_request(unsigned long long* log, unsigned long long request_id) { *log = request_id; }

int main() {
    const cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 1);
    float* request = device_floats(kCount, 0);
    unsigned long long* log = nullptr;
    CHECK(cudaMalloc(&log, sizeof(*log)));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    log_request<<<1, 1, 0, stream>>>(log, reinterpret_cast<unsigned long long>(request));
    scale<<<kBlocks, kThreads, 0, stream>>>(state, kCount, 2);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaFree(request));

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(state);
}
