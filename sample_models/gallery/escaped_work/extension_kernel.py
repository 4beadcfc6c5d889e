"""A custom kernel is launched without PyTorch's current stream, so it is missing from the graph."""

import cupy
import torch

SOURCE = """
extern "C" __global__ void clip(float* data) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = fminf(data[i], 1.0f);
}
"""
clip = cupy.RawKernel(SOURCE, "clip")


def step(x: torch.Tensor) -> torch.Tensor:
    hidden = x * 2
    # expect: error[escaped-work]
    clip((hidden.numel() // 256,), (256,), (hidden.data_ptr(),))
    return hidden + 1


x = torch.ones(1024, device="cuda")
for _ in range(3):
    step(x)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = step(x)
graph.replay()
print(y.sum().item())
