"""The graph uploads a pinned tensor that dies with the function that captured it.

PyTorch caches its memory at first, and returns it to CUDA when the next capture begins.
"""

import torch

positions = torch.zeros(1024, device="cuda")


def capture_reset() -> torch.cuda.CUDAGraph:
    initial = torch.arange(1024.0).pin_memory()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        # expect: error[dead-host-buffer]
        positions.copy_(initial, non_blocking=True)
    return graph


reset = capture_reset()
advance = torch.cuda.CUDAGraph()
with torch.cuda.graph(advance):
    positions.add_(1)

reset.replay()
advance.replay()
print(positions.sum().item())
