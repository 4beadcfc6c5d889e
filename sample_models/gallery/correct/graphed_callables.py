"""Two modules are graphed by make_graphed_callables. The loss and the optimizer run eagerly."""

import torch

torch.manual_seed(0)
encoder = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Dropout(0.1)).cuda()
head = torch.nn.Sequential(torch.nn.LayerNorm(512), torch.nn.Linear(512, 16)).cuda()
optimizer = torch.optim.SGD([*encoder.parameters(), *head.parameters()], lr=0.01)

sample_input = torch.randn(64, 256, device="cuda")
sample_hidden = torch.randn(64, 512, device="cuda", requires_grad=True)
graphed_encoder, graphed_head = torch.cuda.make_graphed_callables(
    (encoder, head), ((sample_input,), (sample_hidden,))
)

for _ in range(10):
    x = torch.randn(64, 256).cuda()
    target = torch.randn(64, 16).cuda()
    optimizer.zero_grad(set_to_none=True)
    loss = torch.nn.functional.mse_loss(graphed_head(graphed_encoder(x)), target)
    loss.backward()
    optimizer.step()
print("digest", loss.item())
