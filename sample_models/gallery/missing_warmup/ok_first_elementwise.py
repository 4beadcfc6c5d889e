"""Correct: these operators need no handle or workspace, only a module that may load during capture."""

import torch

x = torch.linspace(0, 1, 1024, device="cuda")

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x.tanh().softmax(dim=0) * x
graph.replay()
print("digest", y.sum().item())
