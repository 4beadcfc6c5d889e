"""The folder layout that the generators write, and that the runtime's tests read.

OUT/NAME/model.onnx, and for each run OUT/NAME/RUN/input_N.pb and output_N.pb, with RUN counting from 0.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from numpy.typing import NDArray

Arrays = Sequence[NDArray[Any]]


def write_run(folder: Path, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for role, values in (("input", inputs), ("output", outputs)):
        for position, value in enumerate(values):
            tensor = value if isinstance(value, onnx.TensorProto) else onnx.numpy_helper.from_array(value)
            (folder / f"{role}_{position}.pb").write_bytes(tensor.SerializeToString())


def write_reference_runs(folder: Path, runs: Sequence[Arrays]) -> None:
    """Writes each set of inputs with what ONNX Runtime makes of it, on the CPU."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 2
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
    names = [port.name for port in session.get_inputs()]
    for run, inputs in enumerate(runs):
        write_run(folder / str(run), inputs, session.run(None, dict(zip(names, inputs, strict=True))))
