// The freed buffer is used only by the body of a WHILE node.
#include "common.hpp"

__global__ void count_down(float* remaining, cudaGraphConditionalHandle loop) {
    *remaining -= 1;
    cudaGraphSetConditional(loop, *remaining > 0);
}

int main() {
    const cudaStream_t stream = create_stream();
    float* remaining = device_floats(1, 5);
    float* solution = device_floats(kCount, 0);
    float* correction = device_floats(kCount, 1);

    cudaGraph_t graph = nullptr;
    CHECK(cudaGraphCreate(&graph, 0));
    cudaGraphConditionalHandle loop = 0;
    CHECK(cudaGraphConditionalHandleCreate(&loop, graph, 1, cudaGraphCondAssignDefault));
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional.handle = loop;
    parameters.conditional.type = cudaGraphCondTypeWhile;
    parameters.conditional.size = 1;
    cudaGraphNode_t node = nullptr;
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));

    cudaGraph_t body = parameters.conditional.phGraph_out[0];
    CHECK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(solution, correction, kCount);
    count_down<<<1, 1, 0, stream>>>(remaining, loop);
    CHECK(cudaStreamEndCapture(stream, &body));
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaGraphInstantiate(&exec, graph));
    // expect: error[freed-address]
    CHECK(cudaFree(correction));

    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(solution);
}
