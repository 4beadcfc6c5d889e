"""The captured step waits for a prefetch stream that is no part of the capture."""

import torch

batch = torch.ones(1024).pin_memory()
x = torch.empty(1024, device="cuda")
prefetch = torch.cuda.Stream()
with torch.cuda.stream(prefetch):
    x.copy_(batch, non_blocking=True)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    # expect: error[outside-dependency]
    torch.cuda.current_stream().wait_stream(prefetch)
    y = x * 2
graph.replay()
print(y.sum().item())
