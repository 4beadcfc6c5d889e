"""Correct: in a piecewise capture, one piece only makes a view, which needs no kernel."""

from collections.abc import Callable

import torch

pieces: list[Callable[[torch.Tensor], torch.Tensor]] = [
    lambda x: (x * 2).tanh(),
    lambda x: x.view(32, 32),
    lambda x: x.softmax(dim=1) * x,
]
values = [torch.linspace(0, 1, 1024, device="cuda")]
pool = torch.cuda.graph_pool_handle()
graphs = [torch.cuda.CUDAGraph() for _ in pieces]
for piece, graph in zip(pieces, graphs, strict=True):
    with torch.cuda.graph(graph, pool=pool):
        values.append(piece(values[-1]))

for _ in range(3):
    for graph, output in zip(graphs, values[1:], strict=True):
        # expect: note[empty-graph]
        graph.replay()
        output.clamp_(max=0.9)
print("digest", values[-1].sum().item())
