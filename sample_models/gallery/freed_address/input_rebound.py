"""The input is rebound to a new tensor, which frees the one that the graph reads."""

import torch


class Server:
    def __init__(self) -> None:
        self.model = torch.nn.Linear(256, 256).cuda().requires_grad_(False)
        self.x = torch.zeros(4, 256, device="cuda")
        self.model(self.x)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.y = self.model(self.x)

    def infer(self, batch: torch.Tensor) -> float:
        # expect: error[freed-address]
        self.x = batch.cuda()
        self.graph.replay()
        return float(self.y.sum())


torch.manual_seed(0)
server = Server()
for _ in range(4):
    print(server.infer(torch.randn(4, 256)))
