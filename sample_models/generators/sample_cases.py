"""Usage: sample_cases.py OUT

Writes the models of sample_models/onnx with their shipped inputs, then with fresh ones.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from cases import write_reference_runs, write_run
from numpy.typing import NDArray

SAMPLES = Path(__file__).resolve().parent.parent / "onnx"


def varied(array: NDArray[Any], run: int) -> NDArray[Any]:
    random = np.random.default_rng(run)
    if array.dtype.kind != "f":
        return random.permutation(array.ravel()).reshape(array.shape)
    noise = random.normal(0, 0.5 * array.std(), array.shape)
    # The change of sign leads a gate down its other branch.
    return np.asarray((-1) ** run * array + noise, dtype=array.dtype)


def main(out: Path) -> None:
    for sample in sorted(SAMPLES.iterdir()):
        folder = out / sample.name
        shutil.copytree(sample, folder, ignore=shutil.ignore_patterns("*.npy"), dirs_exist_ok=True)
        inputs, outputs = (
            [np.load(file) for file in sorted(sample.glob(f"{role}_*.npy"))] for role in ("input", "output")
        )
        # ONNX Runtime lacks the operator of our own that the training step uses.
        if sample.name != "training_step":
            runs = [inputs, *([varied(array, run) for array in inputs] for run in (1, 2, 3))]
            if sample.name == "bert":
                runs.append([inputs[0][:, :5]])
            write_reference_runs(folder, runs)
        write_run(folder / "0", inputs, outputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
