"""Correct: temporaries are freed during the capture and after it, but stay in the graph's private pool."""

import torch

x = torch.linspace(0, 1, 1024, device="cuda")

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    hidden = (x * 2).tanh() + x
    y = hidden.sin() * hidden
del hidden
torch.cuda.empty_cache()

for _ in range(3):
    x.add_(torch.ones_like(x))
    graph.replay()
print("digest", y.sum().item())
