// Correct: one block of memory holds the arguments of each launch in turn. The padding of the second launch's
// struct keeps what the first left there: all of a pointer that is freed before the capture, and most of one
// that is freed after it.
#include "common.hpp"

struct Load {
    float* output;
    const float* weights;
    const float* bias;
};

struct Decay {
    float* data;
    alignas(16) bool enabled;
};

__global__ void load(Load p) { FOR_EACH_INDEX(i, kCount) p.output[i] = p.weights[i] + p.bias[i]; }

__global__ void decay(Decay p) { FOR_EACH_INDEX(i, kCount) p.data[i] *= p.enabled ? 0.5f : 1.0f; }

int main() {
    const cudaStream_t stream = create_stream();
    float* state = device_floats(kCount, 0);
    float* weights = device_floats(kCount, 1);
    float* bias = device_floats(kCount, 2);
    static union {
        Load load;
        Decay decay;
    } block;
    void* arguments[] = {&block};

    block.load = {state, weights, bias};
    CHECK(cudaLaunchKernel(load, kBlocks, kThreads, arguments, 0, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaFree(weights));

    block.decay.data = state;
    block.decay.enabled = true;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaLaunchKernel(decay, kBlocks, kThreads, arguments, 0, stream));
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaFree(bias));

    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(state);
}
