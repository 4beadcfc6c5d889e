"""The PyTorch half of compare.py, which starts it.

peer.py export WORK NAME                    writes the ONNX file
peer.py compile WORK NAME BATCH PRECISION   writes inputs and their float32 result, and compiles the network
peer.py ceilings                            finds the card's bandwidth and arithmetic rates

The last two say "ready", wait for a line, and only then time anything. They print the result as JSON.
"""

import fcntl
import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch._inductor.config

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "sample_models/generators"))
import networks

LOOP = "gru_step"


def median_microseconds(action: Callable[[], Any]) -> float:
    """The same rule as in main.cpp."""
    times: list[float] = []
    began = time.perf_counter()
    while (start := time.perf_counter()) < began + 0.2 or len(times) < 9:
        action()
        torch.cuda.synchronize()
        if start > began + 0.05:
            times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def await_turn() -> None:
    torch.cuda.synchronize()
    print("ready", flush=True)
    sys.stdin.readline()


def first(result: Any) -> torch.Tensor:
    return result if isinstance(result, torch.Tensor) else result[0]


def export(work: str, name: str) -> None:
    network = networks.build(name)
    networks.export(network, Path(work, name, "model.onnx"), any_batch=name not in (LOOP, "llama"))
    if name == LOOP:
        step = torch.jit.trace(network.module, network.make_inputs(1))
        network.module = torch.jit.script(networks.DecoderLoop(step))
        networks.export(network, Path(work, name, "loop.onnx"))


def as_used(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    if tensor.ndim == 4 and tensor.shape[2] == tensor.shape[3]:
        tensor = tensor.contiguous(memory_format=torch.channels_last)
    return tensor.to("cuda", dtype if tensor.is_floating_point() else tensor.dtype)


def capture(action: Callable[[], Any]) -> tuple[torch.cuda.CUDAGraph, Any]:
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for _ in range(3):
            action()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        result = action()
    return graph, result


def decode_by_steps(step: Callable[..., Any], inputs: list[torch.Tensor]) -> Callable[[], None]:
    def advance() -> torch.Tensor:
        goes_on, *following = step(*inputs)
        for old, new in zip(inputs, following, strict=True):
            old.copy_(new)
        return goes_on

    graph, goes_on = capture(advance)

    def decode() -> None:
        for _ in range(100):
            graph.replay()
            assert goes_on.item()

    return decode


def compile_and_time(work: str, name: str, batch: str, precision: str) -> None:
    network = networks.build(name)
    inputs = network.make_inputs(int(batch))
    module = network.module.cuda()
    folder = Path(work, name, f"{batch}-{precision}")
    folder.mkdir(parents=True, exist_ok=True)
    for position, tensor in enumerate(inputs):
        np.save(folder / f"input_{position}.npy", tensor.numpy())
    whole = networks.DecoderLoop(module) if name == LOOP else module
    with torch.backends.cudnn.flags(enabled=False):
        np.save(folder / "expected.npy", first(whole(*(tensor.cuda() for tensor in inputs))).cpu().numpy())

    dtype = torch.float16 if precision == "fp16" else torch.float32
    module = module.to(dtype=dtype, memory_format=torch.channels_last)
    used = [as_used(tensor, dtype) for tensor in inputs]
    # cuDNN times its engines now, one process at a time, and the compiled network finds its choices.
    torch.backends.cudnn.benchmark = True
    if any(isinstance(part, torch.nn.Conv2d) for part in module.modules()):
        with Path(work, "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            module(*used)
            torch.cuda.synchronize()

    torch._inductor.config.freezing = True
    compiled = torch.compile(module, dynamic=False)
    action = decode_by_steps(compiled, used) if name == LOOP else capture(lambda: compiled(*used))[0].replay
    await_turn()
    time_taken = median_microseconds(action)
    print(json.dumps({"microseconds": time_taken, "peak_bytes": torch.cuda.max_memory_allocated()}))


def ceilings() -> None:
    source = torch.randn(1 << 28, device="cuda")
    target = torch.empty_like(source)
    matrix = torch.randn(4096, 4096, device="cuda")
    halves = matrix.half()
    await_turn()
    rates = {
        "bytes": 2 * source.nbytes / median_microseconds(lambda: target.copy_(source)),
        "fp16": 2 * 4096**3 / median_microseconds(lambda: halves @ halves),
        "model": 2 * 4096**3 / median_microseconds(lambda: matrix @ matrix),
    }
    print(json.dumps({**rates, "card": torch.cuda.get_device_name(), "torch": torch.__version__}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    commands: dict[str, Callable[..., None]] = {
        "export": export,
        "compile": compile_and_time,
        "ceilings": ceilings,
    }
    commands[sys.argv[1]](*sys.argv[2:])
