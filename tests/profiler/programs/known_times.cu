// Launches graphs whose kernels last 20 µs for each of their blocks' threads, so that a timing which is given
// to the wrong node, or is corrupt, shows. Arguments: "waiting" or "back_to_back", and the number of
// launches.
#include <cuda/ptx>

#include <string>

#include "common.hpp"

__global__ void last() {
    const auto start = cuda::ptx::get_sreg_globaltimer();
    while (cuda::ptx::get_sreg_globaltimer() - start < blockDim.x * 20'000ULL) {
    }
}

template <class Work>
cudaGraph_t capture(cudaStream_t stream, Work work) {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

cudaGraph_t with_branches(cudaStream_t stream) {
    const cudaStream_t side = create_stream();
    const cudaEvent_t event = create_event();
    cudaGraph_t graph = capture(stream, [&] {
        last<<<1, 2, 0, stream>>>();
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaStreamWaitEvent(side, event));
        last<<<1, 4, 0, stream>>>();
        last<<<1, 1, 0, side>>>();
        CHECK(cudaEventRecord(event, side));
        CHECK(cudaStreamWaitEvent(stream, event));
        last<<<1, 3, 0, stream>>>();
    });
    return graph;
}

cudaGraph_t with_bodies(cudaStream_t stream) {
    cudaGraph_t child = capture(stream, [&] {
        last<<<1, 3, 0, stream>>>();
        last<<<1, 1, 0, stream>>>();
    });
    cudaGraph_t graph = capture(stream, [&] { last<<<1, 2, 0, stream>>>(); });
    cudaGraphNode_t node = nullptr;
    size_t count = 1;
    CHECK(cudaGraphGetNodes(graph, &node, &count));
    CHECK(cudaGraphAddChildGraphNode(&node, graph, &node, 1, child));
    cudaGraphNodeParams branch = {cudaGraphNodeTypeConditional};
    CHECK(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    branch.conditional.type = cudaGraphCondTypeIf;
    branch.conditional.size = 1;
    cudaGraphNode_t conditional = nullptr;
    CHECK(cudaGraphAddNode(&conditional, graph, &node, nullptr, 1, &branch));
    CHECK(cudaStreamBeginCaptureToGraph(stream, branch.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    last<<<1, 4, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &child));
    return graph;
}

int main(int /*count*/, char** arguments) {
    const bool waits = std::string(arguments[1]) == "waiting";
    const cudaStream_t stream = create_stream();
    for (cudaGraph_t graph : {with_branches(stream), with_bodies(stream)}) {
        cudaGraphExec_t exec = nullptr;
        CHECK(cudaGraphInstantiate(&exec, graph));
        for (int launch = std::stoi(arguments[2]); launch > 0; --launch) {
            CHECK(cudaGraphLaunch(exec, stream));
            if (waits) CHECK(cudaStreamSynchronize(stream));
        }
        CHECK(cudaStreamSynchronize(stream));
    }
}
