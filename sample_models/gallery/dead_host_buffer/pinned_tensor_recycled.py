"""The graph uploads a pinned tensor that is then dropped, and PyTorch hands its memory to another one."""

import torch

positions = torch.zeros(1024, device="cuda")
initial = torch.arange(1024.0).pin_memory()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    # expect: error[dead-host-buffer]
    positions.copy_(initial, non_blocking=True)

del initial
labels = torch.ones(1024).pin_memory()

graph.replay()
print(positions.sum().item())
