"""One process of the overhead benchmark. It builds the workloads, then runs each when overhead.py asks."""

import argparse
import json
import os
import time
from collections.abc import Callable
from pathlib import Path

import torch

Workload = Callable[[], float]
"""Runs once, and returns the microseconds that one iteration took on average."""


def captured(work: Callable[[], object]) -> torch.cuda.CUDAGraph:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    graph.replay()
    return graph


def repeated(step: Callable[[], object], count: int, wait: bool) -> Workload:
    stream = torch.cuda.current_stream()

    def run() -> float:
        stream.synchronize()
        began = time.perf_counter()
        for _ in range(count):
            step()
            if wait:
                stream.synchronize()
        stream.synchronize()
        return (time.perf_counter() - began) / count * 1e6

    return run


def chain(kernels: int, elements: int) -> Callable[[], object]:
    state = torch.ones(elements, device="cuda")
    return lambda: [state.cos_() for _ in range(kernels)]


def encoder(layers: int, width: int, tokens: int) -> Callable[[], object]:
    layer = torch.nn.TransformerEncoderLayer(width, 12, 4 * width, activation="gelu", batch_first=True)
    model = torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).half().eval()
    x = torch.randn(1, tokens, width, dtype=torch.half)
    return lambda: model(x)


def resnet50() -> Callable[[], object]:
    import torchvision

    model = torchvision.models.resnet50().half().eval()
    x = torch.randn(1, 3, 224, 224, dtype=torch.half)
    return lambda: model(x)


def start_up(graphs: int, nodes: int) -> Workload:
    """Each run captures the graph for one more batch size into a shared pool, as an LLM server does."""
    weight = torch.randn(256, 256, dtype=torch.half)
    norm = torch.nn.LayerNorm(256).half()

    def forward(x: torch.Tensor, layers: int) -> None:
        for _ in range(layers):
            x = x + torch.nn.functional.silu(norm(x) @ weight)

    inputs = [torch.randn(8 * (size + 1), 256, dtype=torch.half) for size in range(graphs)]
    for x in inputs:
        forward(x, 1)

    kept: list[torch.cuda.CUDAGraph] = []
    pool = torch.cuda.graph_pool_handle()

    def run() -> float:
        began = time.perf_counter()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool):
            forward(inputs[len(kept)], nodes // 4)
        elapsed = time.perf_counter() - began
        kept.append(graph)
        if len(kept) == graphs:
            kept.clear()
        return elapsed * 1e6

    return run


def steps() -> dict[str, Callable[[], object]]:
    torch.manual_seed(0)
    with torch.device("cuda"):
        return {
            "tiny chain": chain(1000, 32),
            "mid chain": chain(200, 1 << 20),
            "ResNet-50": resnet50(),
            "BERT-base": encoder(12, 768, 128),
            "MiniLM": encoder(6, 384, 32),
        }


def build(work: dict[str, Callable[[], object]], launches: int, start_up_graphs: int) -> dict[str, Workload]:
    with torch.device("cuda"):
        workloads = {"start-up": start_up(start_up_graphs, 2000)}
    workloads["eager ResNet-50"] = repeated(work["ResNet-50"], max(launches // 10, 1), wait=True)
    for name, step in work.items():
        graph = captured(step)
        workloads[f"{name}, waiting"] = repeated(graph.replay, launches, wait=True)
        workloads[f"{name}, back to back"] = repeated(graph.replay, launches, wait=False)
    return workloads


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipes", type=Path, help="a folder with the pipes 'requests' and 'answers'")
    parser.add_argument("--launches", type=int, required=True)
    parser.add_argument("--start-up-graphs", type=int, required=True)
    parser.add_argument("--profile", action="store_true", help="run under torch.profiler")
    options = parser.parse_args()
    if options.profile:
        profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
        profiler.start()
    work = steps()  # They hold the tensors that the graphs use.
    workloads = build(work, options.launches, options.start_up_graphs)
    with (options.pipes / "answers").open("w") as answers, (options.pipes / "requests").open() as requests:
        print(json.dumps(torch.cuda.get_device_name()), file=answers, flush=True)
        for request in requests:
            name = request.strip()
            print(json.dumps(os.getpid() if name == "pid" else workloads[name]()), file=answers, flush=True)
    if options.profile:
        os._exit(0)  # Its report would take longer than the benchmark.


if __name__ == "__main__":
    main()
