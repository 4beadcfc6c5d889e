// The freed buffer is reached through a struct argument, by a pointer into its middle.
#include "common.hpp"

struct Projection {
    int count;
    float gain;
    float* output;
    const float* values;
};

__global__ void project(Projection p) { FOR_EACH_INDEX(i, p.count) p.output[i] = p.gain * p.values[i]; }

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    float* packed_qkv = device_floats(3 * kCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    project<<<kBlocks, kThreads, 0, stream>>>({kCount, 2, output, packed_qkv + 2 * kCount});
    const cudaGraphExec_t exec = finish_capture(stream);
    // expect: error[freed-address]
    CHECK(cudaFree(packed_qkv));

    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}
