"""A running total is updated on a side stream, which the capturing stream never waits for."""

import torch

x = torch.ones(1024, device="cuda")
total = torch.zeros(1024, device="cuda")
side = torch.cuda.Stream()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x * 2
    # expect: error[unjoined-stream]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        total.add_(y)
graph.replay()
print(total.sum().item())
