"""A discarded runner sits in a reference cycle, so the collector destroys its graph, in a later capture.

Collecting by hand only makes the unlucky timing certain.
"""

import gc

import torch


class Runner:
    def __init__(self, x: torch.Tensor) -> None:
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.output = x + 1
        self.hooks = [self.run]

    def run(self) -> None:
        self.graph.replay()


gc.disable()
x = torch.ones(1024, device="cuda")
Runner(x).run()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x * 2
    # expect: error[cross-thread-call]
    gc.collect()
graph.replay()
print(y.sum().item())
