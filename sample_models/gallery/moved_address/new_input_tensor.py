"""Each batch is moved into a new tensor. The history keeps the first alive, and the graph still reads it."""

import torch

history: list[torch.Tensor] = []
graph = torch.cuda.CUDAGraph()
for step in range(6):
    batch = torch.full((1024,), float(step))
    # expect: warning[moved-address]
    x = batch.cuda()
    history.append(x)
    if step == 0:
        with torch.cuda.graph(graph):
            y = x.tanh()
    graph.replay()
    print(y.sum().item())
