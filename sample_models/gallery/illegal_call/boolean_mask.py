"""A module selects rows with a mask. The result's size depends on the data, so PyTorch waits for it."""

import torch


class KeepConfident(torch.nn.Module):
    def forward(self, scores: torch.Tensor) -> torch.Tensor:
        confident = scores.amax(dim=1) > 0.5
        # expect: error[illegal-call]
        return scores[confident]


torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(64, 8), torch.nn.Sigmoid(), KeepConfident())
model.cuda().requires_grad_(False)
x = torch.randn(32, 64, device="cuda")
for _ in range(3):
    model(x)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    detections = model(x)
graph.replay()
print(detections.sum().item())
