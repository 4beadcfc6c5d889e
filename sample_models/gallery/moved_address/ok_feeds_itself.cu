// Correct: the graph advances its own state, so nobody refills it. The line that set the state up goes on to
// upload other fields, which are processed eagerly.
#include "common.hpp"

int main() {
    constexpr int kFields = 4;
    const cudaStream_t stream = create_stream();
    float* host = pinned_floats(kCount, 0);
    float* next = device_floats(kCount, 0);
    float* fields[kFields];
    for (float*& field : fields) field = device_floats(kCount, 0);

    cudaGraphExec_t exec = nullptr;
    for (int i = 0; i < kFields; ++i) {
        fill_host(host, kCount, i);
        CHECK(cudaMemcpyAsync(fields[i], host, kBytes, cudaMemcpyHostToDevice, stream));
        if (i == 0) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            transform<<<kBlocks, kThreads, 0, stream>>>(next, fields[0], kCount, 1);
            CHECK(cudaMemcpyAsync(fields[0], next, kBytes, cudaMemcpyDeviceToDevice, stream));
            exec = finish_capture(stream);
        } else {
            scale<<<kBlocks, kThreads, 0, stream>>>(fields[i], kCount, 2);
        }
        CHECK(cudaGraphLaunch(exec, stream));
        print_digest(fields[0]);
    }
}
