"""Usage: operator_cases.py OUT

Writes small models that reach what ONNX's node tests leave out: constant weights, sizes that need many
threads or a library, fusion, and control flow. ONNX Runtime gives the expected outputs.
"""

import re
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from cases import write_reference_runs
from numpy.typing import NDArray

CASES = Path(__file__).with_name("operator_cases.txt")
RUNS = 4


def random_array(random: np.random.Generator, port: onnx.ValueInfoProto, run: int) -> NDArray[Any]:
    tensor = port.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    shape = [dim.dim_value if dim.HasField("dim_value") else 2 + 3 * (run % 3) for dim in tensor.shape.dim]
    if dtype.kind == "f":
        values = random.normal(size=shape)
        # Weights keep their products near 1.
        return np.asarray(values / np.sqrt(np.sqrt(values.size)) if is_weight(port) else values, dtype=dtype)
    if dtype.kind == "b":
        return np.asarray(run % 2 == 0 if not shape else random.random(shape) < 0.5)
    low, high = (np.iinfo(dtype).min // 2, np.iinfo(dtype).max // 2) if dtype.itemsize == 1 else (1, 6)
    return np.asarray(random.integers(low, high, shape), dtype=dtype)


def is_weight(port: onnx.ValueInfoProto) -> bool:
    return bool(port.name.startswith("W"))


def write_case(text: str, out: Path) -> None:
    opset = int(match[1]) if (match := re.match(r"\s*\w+_of_opset_(\d+) ", text)) else 21
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]>\n{text}')
    graph = model.graph
    random = np.random.default_rng(zlib.crc32(graph.name.encode()))
    for port in [port for port in graph.input if is_weight(port)]:
        graph.initializer.append(onnx.numpy_helper.from_array(random_array(random, port, 0), port.name))
        graph.input.remove(port)
    folder = out / graph.name
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    write_reference_runs(
        folder, [[random_array(random, port, run) for port in graph.input] for run in range(RUNS)]
    )


def main(out: Path) -> None:
    for text in re.sub(r"(?m)^#.*\n", "", CASES.read_text()).strip().split("\n\n"):
        write_case(text, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
