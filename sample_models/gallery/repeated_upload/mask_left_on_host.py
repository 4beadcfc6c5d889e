"""A constant mask was left on the host, so the graph uploads it again on every replay."""

# Light mode cannot see this: it takes GPU times.
import torch

mask = torch.ones(4096, 4096).tril().pin_memory()
scores = torch.ones(4096, 4096, device="cuda")

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    # expect: warning[repeated-upload]
    device_mask = mask.to("cuda", non_blocking=True)
    masked = scores * device_mask

for _ in range(1500):
    graph.replay()
    torch.cuda.synchronize()
print(masked.sum().item())
