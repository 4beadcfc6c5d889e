"""Usage: node_cases.py OUT

Writes the node tests of the installed onnx package. Each gets a file `about`: its operator, whether all its
values are tensors of types that the runtime has (1 or 0), and its relative and absolute tolerance.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from cases import write_run
from onnx.backend.test.loader import load_model_tests

NAMES = "FLOAT DOUBLE FLOAT16 BFLOAT16 BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
TYPES = {getattr(onnx.TensorProto, name) for name in NAMES.split()}


# onnx 1.24 corrected what these expect.
CORRECTED = {
    "test_maxunpool_export_with_output_shape",
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
}


def main(out: Path) -> None:
    warnings.simplefilter("ignore")
    for case in load_model_tests(kind="node"):
        assert case.model is not None and case.data_sets is not None
        if case.name in CORRECTED and tuple(map(int, onnx.__version__.split(".")[:2])) < (1, 24):
            continue
        graph = case.model.graph
        eligible = all(port.type.tensor_type.elem_type in TYPES for port in [*graph.input, *graph.output])
        types = {node.op_type for node in graph.node} - {"Constant"} or {"Constant"}
        operator = types.pop() if len(types) == 1 and "expanded" not in case.name else "(several)"
        folder = out / case.name
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(case.model, folder / "model.onnx")
        (folder / "about").write_text(f"{operator} {int(eligible)} {case.rtol} {case.atol}\n")
        for run, values in enumerate(case.data_sets if eligible else []):
            inputs, outputs = (
                [v if isinstance(v, onnx.TensorProto) else np.asarray(v) for v in each] for each in values
            )
            write_run(folder / str(run), inputs, outputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
