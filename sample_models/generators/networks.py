"""Full-size architectures from torchvision and transformers, with seeded weights and inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

Inputs = tuple[torch.Tensor, ...]


@dataclass
class Network:
    module: torch.nn.Module
    make_inputs: Callable[[int], Inputs]
    """Fresh inputs for a batch size."""


class FirstOutput(torch.nn.Module):
    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> Any:
        return self.inner(x)[0]


class DecoderStep(torch.nn.Module):
    """One token in, with the keys and values so far; the logits and the longer cache out."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, token: torch.Tensor, *past: torch.Tensor) -> Inputs:
        import transformers

        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.inner(token, past_key_values=cache, use_cache=True).logits
        return (logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values)))


def images(batch: int) -> Inputs:
    return (torch.randn(batch, 3, 224, 224),)


def tokens(count: int) -> Callable[[int], Inputs]:
    return lambda batch: (torch.randint(0, 30000, (batch, count)),)


def vision(name: str) -> Network:
    import torchvision

    return Network(torchvision.models.get_model(name), images)


def transformer(kind: str, make_inputs: Callable[[int], Inputs], **settings: Any) -> Network:
    import transformers

    model = getattr(transformers, kind)
    return Network(FirstOutput(model(model.config_class(use_cache=False, **settings))), make_inputs)


def llama() -> Network:
    """The dimensions of SmolLM2-135M, with 12 of its 30 layers."""
    import transformers

    layers = 12
    config = transformers.LlamaConfig(hidden_size=576, intermediate_size=1536, num_hidden_layers=layers,
        num_attention_heads=9, num_key_value_heads=3, vocab_size=49152)
    return Network(
        DecoderStep(transformers.LlamaForCausalLM(config)),
        lambda batch: (*tokens(1)(batch), *(torch.randn(batch, 3, 40, 64) for _ in range(2 * layers))),
    )


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet18": lambda: vision("resnet18"),
    "resnet50": lambda: vision("resnet50"),
    "mobilenet_v2": lambda: vision("mobilenet_v2"),
    "efficientnet_b0": lambda: vision("efficientnet_b0"),
    "convnext_tiny": lambda: vision("convnext_tiny"),
    "minilm": lambda: transformer("BertModel", tokens(32), hidden_size=384, num_hidden_layers=6, intermediate_size=1536),
    "bert_base": lambda: transformer("BertModel", tokens(128)),
    "distilgpt2": lambda: transformer("GPT2LMHeadModel", tokens(64), n_layer=6),
    "gpt2": lambda: transformer("GPT2LMHeadModel", tokens(64)),
    "vit_b16": lambda: transformer("ViTModel", images),
    "llama": llama,
}


@torch.no_grad()
def build(name: str) -> Network:
    torch.manual_seed(0)
    network = NETWORKS[name]()
    # Fresh biases are 0 and fresh gains 1, which would hide a runtime that dropped them.
    for parameter in network.module.parameters():
        if parameter.squeeze().ndim == 1:
            parameter.add_(0.05 * torch.randn_like(parameter))
    # Without measured statistics, activations fade until the output no longer depends on the input.
    # The positive bias keeps the random network from amplifying every rounding error.
    norms = [module for module in network.module.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
        norm.weight.mul_(0.5)
        norm.bias.add_(0.5)
    if norms:
        network.module.train()(*network.make_inputs(2))
    network.module.eval()
    return network
