"""A Hugging Face decoder with a static cache: the prompt runs eagerly, and each new token is one replay."""

import torch
from transformers import LlamaConfig, LlamaForCausalLM, StaticCache

torch.manual_seed(0)
torch.set_grad_enabled(False)
config = LlamaConfig(
    vocab_size=512,
    hidden_size=128,
    intermediate_size=256,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=4,
    max_position_embeddings=64,
)
model = LlamaForCausalLM(config).cuda().eval()
cache = StaticCache(config=config, max_cache_len=64)


def next_token(tokens: torch.Tensor) -> torch.Tensor:
    logits: torch.Tensor = model(input_ids=tokens, past_key_values=cache, use_cache=True).logits
    return logits[:, -1:].argmax(dim=-1)


token = next_token(torch.arange(1, 9, device="cuda").unsqueeze(0))
generated = [token.item()]
for _ in range(3):
    token.copy_(next_token(token))
    generated.append(token.item())

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    token.copy_(next_token(token))
for _ in range(24):
    graph.replay()
    generated.append(token.item())
print("digest", generated)
