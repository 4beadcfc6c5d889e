"""Correct: a benchmark makes an input and a graph for each case, then replays each on its unchanged input."""

import torch

cases = []
for value in (1.0, 2.0, 3.0):
    x = torch.full((1024,), value).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x.tanh() * x
    cases.append((x, graph, y))

for _, graph, y in cases:
    for _ in range(10):
        graph.replay()
    print("digest", y.sum().item())
