// Repeats the kind of work that its argument names, and prints by how many KiB the heap grew.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "common.hpp"

/// The least in two seconds, as timings wait in CUPTI's buffers for up to one.
long settled_heap_bytes() {
    CHECK(cudaDeviceSynchronize());
    size_t least = SIZE_MAX;
    for (int look = 0; look < 20; ++look, usleep(100'000))
        least = std::min(least, mallinfo2().uordblks + mallinfo2().hblkhd);
    return static_cast<long>(least);
}

struct Work {
    int count;
    std::function<void()> once;
};

int main(int count, char** arguments) {
    const cudaStream_t stream = create_stream();
    const cudaEvent_t event = create_event();
    float* data = device_floats(2, 1);
    const auto launch = [&] { scale<<<1, 1, 0, stream>>>(data, 1, 1); };
    const auto capture = [&] {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch();
        launch();
    };
    capture();
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    cudaGraphNode_t node = nullptr;
    size_t one = 1;
    CHECK(cudaGraphGetNodes(graph, &node, &one));
    cudaKernelNodeParams parameters{};
    CHECK(cudaGraphKernelNodeGetParams(node, &parameters));

    const std::map<std::string, Work> kinds = {
        {"kernels", {300'000, launch}},
        {"replays", {500'000, [&] { CHECK(cudaGraphLaunch(exec, stream)); }}},
        {"patches",
         {100'000,
          [&] {
              CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &parameters));
              CHECK(cudaGraphLaunch(exec, stream));
          }}},
        {"copies",
         {100'000,
          [&] {
              CHECK(cudaMemsetAsync(data, 0, 4, stream));
              CHECK(cudaMemcpyAsync(data + 1, data, 4, cudaMemcpyDefault, stream));
              CHECK(cudaEventRecord(event, stream));
          }}},
        {"allocations",
         {100'000,
          [&] {
              void* block = nullptr;
              CHECK(cudaMallocAsync(&block, 256, stream));
              CHECK(cudaFreeAsync(block, stream));
          }}},
        {"captures",
         {10'000,
          [&] {
              capture();
              const cudaGraphExec_t fresh = finish_capture(stream);
              CHECK(cudaGraphLaunch(fresh, stream));
              CHECK(cudaGraphExecDestroy(fresh));
          }}},
        {"streams", {20'000, [&] { CHECK(cudaStreamDestroy(create_stream())); }}},
        {"threads", {2000, [&] { std::thread(launch).join(); }}},
    };
    const Work& work = kinds.at(count > 1 ? arguments[1] : "kernels");
    const auto repeat = [&](int times) {
        for (int i = 1; i <= times; ++i) {
            work.once();
            if (i % 500 == 0) CHECK(cudaStreamSynchronize(stream));
        }
        return settled_heap_bytes();
    };
    const long before = repeat(work.count / 4);
    std::printf("%ld KiB over %d\n", (repeat(work.count) - before) / 1024, work.count);
}
