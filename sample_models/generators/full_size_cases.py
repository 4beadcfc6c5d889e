"""Usage: full_size_cases.py OUT NAME [EXPORTER [BATCH]]

Exports a network of networks.py with PyTorch's `script` (the default) or `dynamo` exporter.
"""

import sys
import warnings
from pathlib import Path

import torch

from cases import write_reference_runs
from networks import Network, build


def export(network: Network, folder: Path, exporter: str, batch: int, runs: int) -> None:
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    inputs = [network.make_inputs(batch) for _ in range(runs)]
    names = [f"input_{position}" for position in range(len(inputs[0]))]
    with torch.no_grad():
        torch.onnx.export(network.module, inputs[0], str(folder / "model.onnx"), input_names=names,
            dynamo=exporter == "dynamo", verbose=False)
    write_reference_runs(folder, [[tensor.numpy() for tensor in run] for run in inputs])


def main(out: str, name: str, exporter: str = "script", batch: str = "1") -> None:
    torch.set_num_threads(2)
    export(build(name), Path(out) / name, exporter, int(batch), runs=3)


if __name__ == "__main__":
    main(*sys.argv[1:])
