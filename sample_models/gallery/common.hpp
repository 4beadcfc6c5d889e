// The helpers and kernels that any small CUDA program has. Each program is one translation unit.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>

/// Ends the program when a call of the runtime, the driver or cuBLAS fails.
#define CHECK(call) check_status(static_cast<int>(call), #call)

constexpr int kCount = 1 << 14;
constexpr size_t kBytes = kCount * sizeof(float);
constexpr int kBlocks = 64;
constexpr int kThreads = 256;

inline void check_status(int status, const char* call) {
    if (status == 0) return;
    std::fprintf(stderr, "%s failed with status %d\n", call, status);
    std::exit(EXIT_FAILURE);
}

inline cudaStream_t create_stream() {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

inline cudaEvent_t create_event() {
    cudaEvent_t event = nullptr;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

inline void fill_host(float* data, int count, float value) {
    for (int i = 0; i < count; ++i) data[i] = value;
}

inline float* pinned_floats(int count, float value) {
    void* data = nullptr;
    CHECK(cudaMallocHost(&data, count * sizeof(float)));
    fill_host(static_cast<float*>(data), count, value);
    return static_cast<float*>(data);
}

/// The values are in place on return, so that any stream may read them.
inline float* device_floats(int count, float value) {
    void* data = nullptr;
    CHECK(cudaMalloc(&data, count * sizeof(float)));
    auto* host = new float[count];
    fill_host(host, count, value);
    CHECK(cudaMemcpy(data, host, count * sizeof(float), cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    delete[] host;
    return static_cast<float*>(data);
}

/// Ends the stream's capture and returns the executable graph.
inline cudaGraphExec_t finish_capture(cudaStream_t stream) {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return exec;
}

/// Waits for the device and prints the sum of the first kCount values.
inline void print_digest(const float* data) {
    static float host[kCount];
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host, data, kBytes, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (const float value : host) sum += value;
    std::printf("digest %.6f\n", sum);
}

#ifdef __CUDACC__

#define FOR_EACH_INDEX(i, count) \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

__global__ void scale(float* data, int count, float factor) { FOR_EACH_INDEX(i, count) data[i] *= factor; }

__global__ void accumulate(float* total, const float* input, int count) {
    FOR_EACH_INDEX(i, count) total[i] += input[i];
}

/// Stands for a real layer: `rounds` sets how long it takes, at a few milliseconds for 100,000.
__global__ void transform(float* output, const float* input, int count, int rounds) {
    FOR_EACH_INDEX(i, count) {
        float value = input[i];
        for (int round = 0; round < rounds; ++round) value = __sinf(value) + 0.5f;
        output[i] = value;
    }
}

#endif
