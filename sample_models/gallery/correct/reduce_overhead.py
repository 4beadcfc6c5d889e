"""torch.compile manages the graphs itself in "reduce-overhead" mode."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Linear(512, 16)).cuda()
compiled = torch.compile(model, mode="reduce-overhead")

total = 0.0
with torch.no_grad():
    for _ in range(10):
        total += compiled(torch.randn(64, 256).cuda()).abs().mean().item()
# Autotuning may pick other kernels in another run, which changes the last digits.
print(f"digest {total:.3f}")
