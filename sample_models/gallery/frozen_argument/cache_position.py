"""The cache is indexed with a Python number, so every replay writes the row of the captured step."""

import torch

project = torch.nn.Linear(64, 64, device="cuda").requires_grad_(False)
token = torch.ones(1, 64, device="cuda")
cache = torch.zeros(16, 1, 64, device="cuda")


def decode(position: int) -> None:
    # expect: warning[frozen-argument]
    cache[position] = project(token)


for position in range(3):
    decode(position)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    decode(3)
for _ in range(3, 10):
    graph.replay()
print(cache.any(-1).sum().item())
