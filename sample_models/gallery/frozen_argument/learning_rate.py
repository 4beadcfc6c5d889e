"""The learning rate is computed from a Python step counter, so the graph keeps the rate of one step."""

import torch

weights = torch.ones(1024, device="cuda")
target = torch.zeros(1024, device="cuda")


def train(step: int) -> None:
    gradient = weights - target
    # expect: warning[frozen-argument]
    weights.add_(gradient, alpha=-0.5 / step)


for step in range(1, 4):
    train(step)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    train(4)
for _ in range(4, 11):
    graph.replay()
print(weights.sum().item())
