// Launches graphs with each kind of node often enough for the sampler to switch back and forth under them.
// The argument chooses the graphs by their first letters: mixed, empty, launcher and changing.
#include <cstring>
#include <functional>

#include "common.hpp"

__global__ void launch_from_device(cudaGraphExec_t exec) {
    cudaGraphLaunch(exec, cudaStreamGraphFireAndForget);
}

int main(int /*count*/, char** arguments) {
    const auto chosen = [&](char letter) { return std::strchr(arguments[1], letter) != nullptr; };
    const cudaStream_t stream = create_stream();
    const cudaEvent_t event = create_event();
    float* total = device_floats(kCount, 0);
    float* ones = device_floats(kCount, 1);
    float* host = pinned_floats(kCount, 1);
    static int host_calls = 0;
    const auto add = [&](const float* input) {
        accumulate<<<kBlocks, kThreads, 0, stream>>>(total, input, kCount);
    };
    const auto capture = [&](const std::function<void()>& work) {
        cudaGraph_t graph = nullptr;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        work();
        CHECK(cudaStreamEndCapture(stream, &graph));
        return graph;
    };
    const auto instantiate = [](cudaGraph_t graph, unsigned long long flags = 0) {
        cudaGraphExec_t exec = nullptr;
        CHECK(cudaGraphInstantiate(&exec, graph, flags));
        return exec;
    };

    const cudaGraphExec_t mixed = instantiate(capture([&] {
        float* scratch = nullptr;
        CHECK(cudaMallocAsync(&scratch, kBytes, stream));
        CHECK(cudaMemsetAsync(scratch, 0, kBytes, stream));
        CHECK(cudaMemcpyAsync(scratch, host, kBytes, cudaMemcpyHostToDevice, stream));
        add(scratch);
        CHECK(cudaFreeAsync(scratch, stream));
        CHECK(cudaLaunchHostFunc(stream, [](void*) { ++host_calls; }, nullptr));
        CHECK(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
    }));
    const cudaGraphExec_t empty = instantiate(capture([] {}));
    const cudaGraphExec_t on_device =
        instantiate(capture([&] { add(ones); }), chosen('l') ? cudaGraphInstantiateFlagDeviceLaunch : 0);
    CHECK(cudaGraphUpload(on_device, stream));
    const cudaGraphExec_t launcher =
        instantiate(capture([&] { launch_from_device<<<1, 1, 0, stream>>>(on_device); }));
    cudaGraph_t original = capture([&] { add(ones); });
    const cudaGraphExec_t changing = instantiate(original);
    cudaGraphNode_t node = nullptr;
    size_t count = 1;
    CHECK(cudaGraphGetNodes(original, &node, &count));

    for (int step = 0; step < 300; ++step) {
        cudaGraph_t next = capture([&] { add(ones); });
        cudaGraphExecUpdateResultInfo outcome{};
        CHECK(cudaGraphExecUpdate(changing, next, &outcome));
        CHECK(cudaGraphDestroy(next));
        CHECK(cudaGraphNodeSetEnabled(changing, node, step % 3 != 0));
        for (const auto& [letter, exec] :
             {std::pair{'m', mixed}, {'e', empty}, {'l', launcher}, {'c', changing}}) {
            if (chosen(letter)) CHECK(cudaGraphLaunch(exec, stream));
        }
        if (step % 50 == 0) CHECK(cudaStreamSynchronize(stream));
    }
    print_digest(total);
    std::printf("host calls %d\n", host_calls);
}
