// Builds a model in memory, gives it an operator of its own, and runs it on device buffers.

#include <cuda_runtime_api.h>

#include <array>
#include <iostream>

#include "runtime/model.hpp"

namespace {

namespace gl = graphlens::runtime;

/// y = relu(2 x), with the operator "example.Copy" in the middle. Any batch size goes.
gl::ModelDefinition definition() {
    const gl::Port x{"x", gl::DataType::f32, {{{-1, "batch"}, {4}}}};
    return {{.inputs = {x},
             .outputs = {"y"},
             .nodes = {{"Add", {"x", "x"}, {"twice"}},
                       {"example.Copy", {"twice"}, {"copy"}},
                       {"Relu", {"copy"}, {"y"}}}}};
}

gl::GpuOperator copy_operator() {
    return {.infer = [](const gl::Node&, const std::vector<gl::TensorType>& inputs) { return inputs; },
            .submit =
                [](const gl::GpuOperator::Call& call) {
                    cudaMemcpyAsync(call.outputs[0].data, call.inputs[0].data, call.inputs[0].type.bytes(),
                                    cudaMemcpyDeviceToDevice, call.stream);
                }};
}

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

int main() try {
    const gl::Model model(definition(), {.gpu_operators = {{"example.Copy", copy_operator()}}});

    std::array<float, 4> values{1, -2, 3, -4};
    void* buffer = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaMalloc(&buffer, sizeof values));
    check(cudaStreamCreate(&stream));
    check(cudaMemcpyAsync(buffer, values.data(), sizeof values, cudaMemcpyHostToDevice, stream));

    // The first run captures a graph, and the others only launch it. None waits for the GPU.
    const gl::TensorView input{{gl::DataType::f32, {1, 4}}, buffer};
    for (int run = 0; run < 3; ++run) model.run({input}, {{buffer, sizeof values}}, stream);

    check(cudaMemcpyAsync(values.data(), buffer, sizeof values, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    for (const float value : values) std::cout << value << ' ';
    std::cout << "from " << model.statistics().captures << " capture and "
              << model.statistics().graph_launches << " launches\n";
    check(cudaStreamDestroy(stream));
    check(cudaFree(buffer));
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
