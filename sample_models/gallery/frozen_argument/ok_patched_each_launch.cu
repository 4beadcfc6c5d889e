// Correct: the step number is passed by value, and the node gets the new one before each launch.
#include "common.hpp"

__global__ void add_step(float* data, int step) { FOR_EACH_INDEX(i, kCount) data[i] += step; }

void train(float* data, int step, cudaStream_t stream) {
    add_step<<<kBlocks, kThreads, 0, stream>>>(data, step);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 0);
    int step = 1;
    for (; step <= 3; ++step) train(data, step, stream);

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    train(data, step, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph));
    cudaGraphNode_t node = nullptr;
    size_t node_count = 1;
    CHECK(cudaGraphGetNodes(graph, &node, &node_count));

    void* arguments[] = {&data, &step};
    const cudaKernelNodeParams kernel = {reinterpret_cast<void*>(add_step), kBlocks, kThreads, 0, arguments};
    for (; step <= 10; ++step) {
        CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &kernel));
        CHECK(cudaGraphLaunch(exec, stream));
    }
    print_digest(data);
}
