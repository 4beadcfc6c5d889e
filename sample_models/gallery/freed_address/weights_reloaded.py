"""A checkpoint is loaded into new tensors, which frees the weights that the graph reads."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 16))
model.cuda().requires_grad_(False)
x = torch.randn(4, 256, device="cuda")
model(x)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = model(x)
graph.replay()
print(y.sum().item())

checkpoint = {name: torch.randn_like(value) for name, value in model.state_dict().items()}
# expect: error[freed-address]
model.load_state_dict(checkpoint, assign=True)
graph.replay()
print(y.sum().item())
