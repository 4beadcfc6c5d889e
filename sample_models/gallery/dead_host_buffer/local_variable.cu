// A helper uploads a local variable. That is safe eagerly, but a graph keeps only the variable's address.
#include "common.hpp"

__noinline__ void set_first(float* data, float value, cudaStream_t stream) {
    // expect: error[dead-host-buffer]
    CHECK(cudaMemcpyAsync(data, &value, sizeof(value), cudaMemcpyHostToDevice, stream));
}

int main() {
    const cudaStream_t stream = create_stream();
    float* field = device_floats(kCount, 0);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    set_first(field, 100, stream);
    scale<<<kBlocks, kThreads, 0, stream>>>(field, kCount, 0.5f);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(field);
}
