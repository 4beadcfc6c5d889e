"""Correct: the pinned tensor outlives the graph, and gets new contents before each replay."""

import torch

staging = torch.zeros(1024).pin_memory()
x = torch.zeros(1024, device="cuda")

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    x.copy_(staging, non_blocking=True)
    y = x * 2

for step in range(4):
    staging.fill_(step)
    graph.replay()
    print("digest", y.sum().item())
