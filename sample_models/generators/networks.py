"""Full-size architectures from torchvision and transformers, with seeded weights and inputs."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

Inputs = tuple[torch.Tensor, ...]


@dataclass
class Network:
    module: torch.nn.Module
    make_inputs: Callable[[int], Inputs]
    """Fresh inputs for a batch size."""
    exporter: str = "script"
    """Which of PyTorch's two exporters writes it: `script` or `dynamo`."""


class FirstOutput(torch.nn.Module):
    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> Any:
        return self.inner(x)[0]


class DecoderStep(torch.nn.Module):
    """One token in, with the keys and values so far; the logits and the longer cache out."""

    def __init__(self, inner: torch.nn.Module, cache_type: Any) -> None:
        super().__init__()
        self.inner = inner
        self.cache_type = cache_type

    def forward(self, token: torch.Tensor, *past: torch.Tensor) -> Inputs:
        cache = self.cache_type([(past[i], past[i + 1]) for i in range(0, len(past), 2)])
        logits = self.inner(token, past_key_values=cache, use_cache=True).logits
        return (logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values)))


class GruStep(torch.nn.Module):
    """One step of a greedy decoder: whether it goes on, the next token and the next state."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(4096, 256)
        self.from_input = torch.nn.Linear(256, 3 * 256)
        self.from_state = torch.nn.Linear(256, 3 * 256)
        self.head = torch.nn.Linear(256, 4096)
        # Token 0 ends the text. It is never chosen, so that every run is as long.
        self.head.bias.data[0] = -100

    def forward(self, token: torch.Tensor, state: torch.Tensor) -> Inputs:
        x = self.from_input(self.embedding(token)).chunk(3, 1)
        h = self.from_state(state).chunk(3, 1)
        keep = torch.sigmoid(x[1] + h[1])
        state = keep * state + (1 - keep) * torch.tanh(x[2] + torch.sigmoid(x[0] + h[0]) * h[2])
        token = self.head(state).argmax(1)
        return token[0] != 0, token, state


class DecoderLoop(torch.nn.Module):
    """Up to 100 steps; gives the last state."""

    def __init__(self, step: torch.nn.Module) -> None:
        super().__init__()
        self.step = step

    def forward(self, token: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        count = 0
        goes_on = True
        while goes_on and count < 100:
            flag, token, state = self.step(token, state)
            goes_on = bool(flag)
            count += 1
        return state


def images(batch: int) -> Inputs:
    return (torch.randn(batch, 3, 224, 224),)


def tokens(count: int) -> Callable[[int], Inputs]:
    return lambda batch: (torch.randint(0, 30000, (batch, count)),)


def vision(name: str, exporter: str = "script") -> Network:
    import torchvision

    return Network(torchvision.models.get_model(name), images, exporter)


def transformer(kind: str, make_inputs: Callable[[int], Inputs], **settings: Any) -> Network:
    import transformers

    model = getattr(transformers, kind)
    module = FirstOutput(model(model.config_class(use_cache=False, **settings)))
    # The older exporter lacks an operator of GPT-2's mask.
    return Network(module, make_inputs, "dynamo" if kind.startswith("GPT2") else "script")


def llama() -> Network:
    """The dimensions of SmolLM2-135M, with 12 of its 30 layers."""
    import transformers

    layers = 12
    config = transformers.LlamaConfig(
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=layers,
        num_attention_heads=9,
        num_key_value_heads=3,
        vocab_size=49152,
    )
    return Network(
        DecoderStep(transformers.LlamaForCausalLM(config), transformers.DynamicCache),
        lambda batch: (*tokens(1)(batch), *(torch.randn(batch, 3, 40, 64) for _ in range(2 * layers))),
    )


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet18": lambda: vision("resnet18"),
    "resnet50": lambda: vision("resnet50"),
    "mobilenet_v2": lambda: vision("mobilenet_v2", "dynamo"),
    "efficientnet_b0": lambda: vision("efficientnet_b0"),
    "convnext_tiny": lambda: vision("convnext_tiny"),
    "minilm": lambda: transformer(
        "BertModel", tokens(32), hidden_size=384, num_hidden_layers=6, intermediate_size=1536
    ),
    "bert_base": lambda: transformer("BertModel", tokens(128)),
    "distilgpt2": lambda: transformer("GPT2LMHeadModel", tokens(64), n_layer=6),
    "gpt2": lambda: transformer("GPT2LMHeadModel", tokens(64)),
    "vit_b16": lambda: transformer("ViTModel", images),
    "llama": llama,
    "gru_step": lambda: Network(
        GruStep(), lambda batch: (torch.ones(batch, dtype=torch.int64), torch.randn(batch, 256))
    ),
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


@torch.no_grad()
def export(network: Network, path: Path, any_batch: bool = False) -> None:
    warnings.simplefilter("ignore")
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = network.make_inputs(2 if any_batch else 1)
    names = [f"input_{position}" for position in range(len(inputs))]
    torch.onnx.export(
        network.module,
        inputs,
        str(path),
        input_names=names,
        dynamo=network.exporter == "dynamo",
        verbose=False,
        dynamic_axes={name: {0: "batch"} for name in names} if any_batch else None,
    )
