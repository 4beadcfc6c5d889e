// A hand-built graph is embedded in another, which is cloned. Destroying the originals and their buffer
// leaves the clone with the buffer's address.
#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    float* output = device_floats(kCount, 0);
    float* bias = device_floats(kCount, 1);
    int count = kCount;
    void* arguments[] = {&output, &bias, &count};
    const cudaKernelNodeParams add_bias = {reinterpret_cast<void*>(accumulate), kBlocks, kThreads, 0,
                                           arguments};
    const cudaMemsetParams clear = {output, 0, 0, sizeof(float), kCount, 1};

    cudaGraph_t layer, model, clone;
    cudaGraphNode_t kernel_node, clear_node, layer_node;
    CHECK(cudaGraphCreate(&layer, 0));
    CHECK(cudaGraphAddKernelNode(&kernel_node, layer, nullptr, 0, &add_bias));
    CHECK(cudaGraphCreate(&model, 0));
    CHECK(cudaGraphAddMemsetNode(&clear_node, model, nullptr, 0, &clear));
    CHECK(cudaGraphAddChildGraphNode(&layer_node, model, &clear_node, 1, layer));
    CHECK(cudaGraphClone(&clone, model));
    cudaGraphExec_t exec = nullptr;
    CHECK(cudaGraphInstantiate(&exec, clone));

    CHECK(cudaGraphDestroy(model));
    CHECK(cudaGraphDestroy(layer));
    // expect: error[freed-address]
    CHECK(cudaFree(bias));

    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}
