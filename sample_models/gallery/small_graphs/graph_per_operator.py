"""Each tiny operator has a graph of its own, so replaying them costs as much as running them eagerly."""

# Light mode cannot see this: it takes GPU times.
import torch

state = torch.ones(1024, device="cuda")
graphs = [torch.cuda.CUDAGraph() for _ in range(24)]
for graph in graphs:
    with torch.cuda.graph(graph):
        state.cos_()

for _ in range(600):
    for graph in graphs:
        # expect: warning[small-graphs]
        graph.replay()
    torch.cuda.synchronize()
print(state.sum().item())
