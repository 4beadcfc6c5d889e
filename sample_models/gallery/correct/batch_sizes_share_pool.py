"""A server captures a graph for each batch size into one pool, largest first, and replays one at a time."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(256, 1024), torch.nn.GELU(), torch.nn.Linear(1024, 16))
model.cuda().requires_grad_(False)
x = torch.zeros(32, 256, device="cuda")

pool = torch.cuda.graph_pool_handle()
graphs = {}
for size in (32, 16, 8, 4, 2, 1):
    model(x[:size])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool=pool):
        y = model(x[:size])
    graphs[size] = (graph, y)

total = 0.0
for rows in (3, 1, 32, 7, 16, 2, 20, 5) * 4:
    graph, y = graphs[min(size for size in graphs if size >= rows)]
    x[:rows].copy_(torch.randn(rows, 256))
    graph.replay()
    total += y[:rows].sum().item()
print("digest", total)
