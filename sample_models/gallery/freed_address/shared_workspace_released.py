"""Two graphs share a workspace, and closing either releases it. Training goes on after evaluation ends."""

import torch

workspaces: dict[torch.device, torch.Tensor] = {}


class GraphedStep:
    def __init__(self, x: torch.Tensor) -> None:
        if x.device not in workspaces:
            workspaces[x.device] = torch.empty_like(x)
        self.x = x
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.y = x * torch.sigmoid(x, out=workspaces[x.device])

    def run(self) -> float:
        self.graph.replay()
        return float(self.y.sum())

    def close(self) -> None:
        self.graph.reset()
        # expect: error[freed-address]
        del workspaces[self.x.device]


training = GraphedStep(torch.ones(1024, device="cuda"))
evaluation = GraphedStep(torch.zeros(1024, device="cuda"))
print(evaluation.run())
evaluation.close()
print(training.run())
