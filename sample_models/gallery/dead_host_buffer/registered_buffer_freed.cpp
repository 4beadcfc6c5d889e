// The graph downloads into the first request's reply, which is registered for that request and then deleted.
#include "common.hpp"

int main() {
    cudaStream_t stream = create_stream();
    float* result = device_floats(kCount, 1);
    auto* reply = new float[kCount];
    CHECK(cudaHostRegister(reply, kBytes, cudaHostRegisterDefault));

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // expect: error[dead-host-buffer]
    CHECK(cudaMemcpyAsync(reply, result, kBytes, cudaMemcpyDeviceToHost, stream));
    cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));
    std::printf("reply %g\n", reply[0]);
    CHECK(cudaHostUnregister(reply));
    delete[] reply;

    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));
}
