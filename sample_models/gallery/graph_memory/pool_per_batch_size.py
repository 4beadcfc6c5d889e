"""Each batch size's graph gets a private pool, though they run one at a time and could share one."""

import torch

x = torch.ones(32, 1 << 19, device="cuda")
graphs = {}
for size in range(32, 16, -1):
    graph = torch.cuda.CUDAGraph()
    # expect: warning[graph-memory]
    with torch.cuda.graph(graph):
        y = (x[:size] * 2).tanh().sum(dim=1)
    graphs[size] = (graph, y)

total = 0.0
for request in range(64):
    graph, y = graphs[17 + request % 16]
    graph.replay()
    total += y.sum().item()
print(total)
