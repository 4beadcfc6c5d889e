"""Correct: each lane's graph has a private pool, because the lanes run at the same time."""

import torch

x = torch.ones(1 << 23, device="cuda")
lanes = []
for _ in range(6):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    # expect: note[graph-memory]
    with torch.cuda.graph(graph, stream=stream):
        y = (x * 2).tanh().sum()
    lanes.append((stream, graph, y))

for _ in range(10):
    for stream, graph, _output in lanes:
        with torch.cuda.stream(stream):
            graph.replay()
    torch.cuda.synchronize()
print("digest", sum(y.item() for _, _, y in lanes))
