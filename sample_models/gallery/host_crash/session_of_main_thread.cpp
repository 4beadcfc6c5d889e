// Only the main thread makes its thread-local session, so a worker dies on a null pointer before it reaches
// CUDA. No graph call is at fault: what helps is the crash's stack and the calls that led up to it.
#include <thread>

#include "common.hpp"

namespace {

struct Session {
    cudaStream_t stream = create_stream();
    cudaGraphExec_t exec = nullptr;
};

thread_local Session* session = nullptr;

[[gnu::noinline]] void serve() {
    CHECK(cudaGraphLaunch(session->exec, session->stream));
    CHECK(cudaStreamSynchronize(session->stream));
}

}  // namespace

int main() {
    float* input = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    session = new Session;
    CHECK(cudaStreamBeginCapture(session->stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(output, input, kBytes, cudaMemcpyDeviceToDevice, session->stream));
    session->exec = finish_capture(session->stream);
    serve();

    std::thread(serve).join();
    print_digest(output);
}
