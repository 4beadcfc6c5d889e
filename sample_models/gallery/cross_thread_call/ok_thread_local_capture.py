"""Correct: another thread polls an event and pins memory, which a thread-local capture permits."""

from concurrent.futures import ThreadPoolExecutor

import torch

x = torch.zeros(1024, device="cuda")
heartbeat = torch.cuda.Event()
heartbeat.record()


def prefetch() -> torch.Tensor:
    print("alive" if heartbeat.query() else "busy")
    return torch.ones(1024).pin_memory()


graph = torch.cuda.CUDAGraph()
with ThreadPoolExecutor(1) as background, torch.cuda.graph(graph, capture_error_mode="thread_local"):
    y = x * 2
    batch = background.submit(prefetch).result()
x.copy_(batch)
graph.replay()
print("digest", y.sum().item())
