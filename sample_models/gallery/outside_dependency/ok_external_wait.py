"""Correct: the graph waits for the prefetch through an external event."""

import torch

batch = torch.empty(1024).pin_memory()
x = torch.zeros(1024, device="cuda")
total = torch.zeros(1024, device="cuda")
prefetch = torch.cuda.Stream()
uploaded = torch.cuda.Event(external=True)
uploaded.record(prefetch)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    uploaded.wait()
    total.add_(x)

for step in range(4):
    batch.fill_(step)
    with torch.cuda.stream(prefetch):
        x.copy_(batch, non_blocking=True)
        uploaded.record()
    graph.replay()
    torch.cuda.synchronize()
print("digest", total.sum().item())
