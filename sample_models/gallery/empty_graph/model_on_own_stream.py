"""The step switches to a stream of its own, so nothing reaches the stream that is captured."""

import torch

state = torch.ones(1024, device="cuda")
compute = torch.cuda.Stream()


def step() -> None:
    with torch.cuda.stream(compute):
        state.mul_(2)


graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    step()
for _ in range(3):
    # expect: warning[empty-graph]
    graph.replay()
torch.cuda.synchronize()
print(state.sum().item())
