// Correct: the generator's offset lives on the device, where the graph itself advances it.
#include "common.hpp"

__global__ void add_noise(float* data, const unsigned long long* offset) {
    FOR_EACH_INDEX(i, kCount) data[i] += ((*offset + i) * 0x9E3779B97F4A7C15ull >> 56) / 256.0f;
}

__global__ void advance(unsigned long long* offset) { *offset += kCount; }

void perturb(float* data, unsigned long long* offset, cudaStream_t stream) {
    add_noise<<<kBlocks, kThreads, 0, stream>>>(data, offset);
    advance<<<1, 1, 0, stream>>>(offset);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 0);
    unsigned long long* offset = nullptr;
    CHECK(cudaMalloc(&offset, sizeof(*offset)));
    CHECK(cudaMemsetAsync(offset, 0, sizeof(*offset), stream));
    for (int i = 0; i < 3; ++i) perturb(data, offset, stream);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    perturb(data, offset, stream);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 6; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(data);
}
