// The graph uploads a table of pointers. The table is alive, but one of the buffers that it lists is not.
#include "common.hpp"

constexpr int kExperts = 4;

__global__ void mix(float* output, const float* const* experts) {
    FOR_EACH_INDEX(i, kCount) {
        for (int expert = 0; expert < kExperts; ++expert) output[i] += experts[expert][i];
    }
}

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    float** experts = nullptr;
    float** device_experts = nullptr;
    constexpr size_t kTableBytes = kExperts * sizeof(float*);
    CHECK(cudaMallocHost(&experts, kTableBytes));
    CHECK(cudaMalloc(&device_experts, kTableBytes));
    for (int expert = 0; expert < kExperts; ++expert) experts[expert] = device_floats(kCount, expert);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(device_experts, experts, kTableBytes, cudaMemcpyHostToDevice, stream));
    mix<<<kBlocks, kThreads, 0, stream>>>(output, device_experts);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);

    // expect: error[freed-address]
    CHECK(cudaFree(experts[2]));
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}
