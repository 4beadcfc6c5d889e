"""A longer input replaces the shared workspace, and the graph for short inputs keeps the old address."""

import torch


class Activation(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = torch.empty(1024, device="cuda")

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.numel() > self.workspace.numel():
            # expect: error[freed-address]
            self.workspace = torch.empty(x.numel(), device="cuda")
        return x * torch.sigmoid(x, out=self.workspace[: x.numel()])


layer = Activation()
short = torch.ones(1024, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = layer(short)

print(layer(torch.ones(8192, device="cuda")).sum().item())
graph.replay()
print(y.sum().item())
