"""Usage: full_size_cases.py OUT NAME

Exports a network of networks.py.
"""

import sys
from pathlib import Path

import torch
from cases import write_reference_runs
from networks import build, export


def main(out: str, name: str) -> None:
    torch.set_num_threads(2)
    network = build(name)
    folder = Path(out) / name
    export(network, folder / "model.onnx")
    write_reference_runs(folder, [[tensor.numpy() for tensor in network.make_inputs(1)] for _ in range(3)])


if __name__ == "__main__":
    main(*sys.argv[1:])
