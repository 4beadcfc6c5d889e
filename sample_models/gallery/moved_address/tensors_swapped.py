"""Two input tensors are swapped after each step. The graph always reads the first."""

import torch

front = torch.zeros(1024, device="cuda")
back = torch.zeros(1024, device="cuda")
graph = torch.cuda.CUDAGraph()
for step in range(8):
    batch = torch.full((1024,), float(step))
    # expect: warning[moved-address]
    front.copy_(batch)
    if step == 0:
        with torch.cuda.graph(graph):
            y = front.tanh()
    graph.replay()
    print(y.sum().item())
    front, back = back, front
