"""A step logs a statistic with .item(), which waits for the stream. That is illegal during capture."""

import torch

torch.manual_seed(0)
model = torch.nn.Linear(256, 256).cuda().requires_grad_(False)
x = torch.randn(32, 256, device="cuda")
peaks: list[float] = []


def step() -> torch.Tensor:
    y: torch.Tensor = model(x).relu()
    # expect: error[illegal-call]
    peaks.append(y.max().item())
    return y


for _ in range(3):
    step()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    output = step()
graph.replay()
print(output.sum().item())
