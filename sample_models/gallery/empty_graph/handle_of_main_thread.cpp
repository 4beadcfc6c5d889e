// The executable graph is thread-local, and only the main thread ever made one. The workers launch a null
// handle, ignore the status and do no work.
#include <thread>

#include "common.hpp"

namespace {

thread_local cudaGraphExec_t exec = nullptr;

void serve(cudaStream_t stream) {
    // expect: warning[empty-graph]
    cudaGraphLaunch(exec, stream);
    CHECK(cudaStreamSynchronize(stream));
}

}  // namespace

int main() {
    cudaStream_t stream = create_stream();
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, stream));
    exec = finish_capture(stream);
    serve(stream);

    for (int request = 0; request < 2; ++request) std::thread(serve, stream).join();
    print_digest(output);
}
