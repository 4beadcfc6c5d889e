// The step number is passed by value, so every replay repeats the step at which the graph was captured.
#include "common.hpp"

__global__ void update_mean(float* mean, const float* sample, int step) {
    FOR_EACH_INDEX(i, kCount) mean[i] += (sample[i] - mean[i]) / step;
}

void train(float* mean, float* sample, int step, cudaStream_t stream) {
    scale<<<kBlocks, kThreads, 0, stream>>>(sample, kCount, 0.9f);
    // expect: warning[frozen-argument]
    update_mean<<<kBlocks, kThreads, 0, stream>>>(mean, sample, step);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* mean = device_floats(kCount, 0);
    float* sample = device_floats(kCount, 1);
    int step = 1;
    for (; step <= 3; ++step) train(mean, sample, step, stream);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    train(mean, sample, step, stream);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (; step <= 10; ++step) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(mean);
}
