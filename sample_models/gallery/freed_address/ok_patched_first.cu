// Correct: the weights are replaced, and the node is pointed at the new ones before the next launch.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    float* weights = device_floats(kCount, 1);
    int count = kCount;
    void* arguments[] = {&output, &weights, &count};
    const cudaKernelNodeParams kernel = {reinterpret_cast<void*>(accumulate), kBlocks, kThreads, 0,
                                         arguments};

    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    CHECK(cudaGraphInstantiate(&exec, graph));

    for (int version = 2; version <= 4; ++version) {
        CHECK(cudaGraphLaunch(exec, stream));
        print_digest(output);
        float* old_weights = weights;
        weights = device_floats(kCount, version);
        CHECK(cudaFree(old_weights));
        CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &kernel));
    }
}
