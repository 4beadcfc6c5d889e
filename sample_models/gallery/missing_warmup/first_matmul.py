"""The process's first matrix product is captured, so PyTorch creates its cuBLAS handle inside the capture."""

import torch

x = torch.ones(64, 256, device="cuda")
weight = torch.ones(256, 256, device="cuda")

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    # expect: error[missing-warmup]
    y = x @ weight
graph.replay()
print(y.sum().item())
