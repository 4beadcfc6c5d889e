// The last owner of an old buffer goes away in the middle of a capture, and its destructor frees it.
#include "common.hpp"

struct Checkpoint {
    float* weights = device_floats(kCount, 1);

    ~Checkpoint() {
        // expect: error[cross-thread-call]
        cudaFree(weights);
    }
};

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    auto* previous = new Checkpoint;
    auto* current = new Checkpoint;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, current->weights, kCount);
    delete previous;
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(output);
    delete current;
}
