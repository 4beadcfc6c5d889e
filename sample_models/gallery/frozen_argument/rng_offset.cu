// The generator's offset lives on the host and is passed by value, so every replay draws the same noise.
#include "common.hpp"

struct Generator {
    unsigned long long seed;
    unsigned long long offset;
};

__global__ void add_noise(float* data, Generator generator) {
    FOR_EACH_INDEX(i, kCount) {
        data[i] += ((generator.seed + generator.offset + i) * 0x9E3779B97F4A7C15ull >> 56) / 256.0f;
    }
}

void perturb(float* data, Generator& generator, cudaStream_t stream) {
    // expect: warning[frozen-argument]
    add_noise<<<kBlocks, kThreads, 0, stream>>>(data, generator);
    generator.offset += kCount;
}

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 0);
    Generator generator = {42, 0};
    for (int i = 0; i < 3; ++i) perturb(data, generator, stream);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    perturb(data, generator, stream);
    const cudaGraphExec_t exec = finish_capture(stream);

    for (int i = 0; i < 6; ++i) CHECK(cudaGraphLaunch(exec, stream));
    print_digest(data);
}
