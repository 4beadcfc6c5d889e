"""Times the runtime against torch.compile in a CUDA graph, and prints Markdown tables.

It needs a GPU, and torch, torchvision, transformers and onnxscript. Exporting and compiling run side by side.
Then each measurement has the GPU to itself.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
TUNED = ["resnet18", "resnet50", "mobilenet_v2", "minilm", "bert_base", "distilgpt2", "vit_b16"]
UNTUNED = ["efficientnet_b0", "convnext_tiny", "llama"]
LOOP = "gru_step"
TOLERANCE = {"fp16": 2e-2, "model": 1e-4}


@dataclass(frozen=True)
class Case:
    table: str
    name: str
    batch: int = 1
    precision: str = "fp16"


CASES = [
    *(Case("batch 1, fp16", name) for name in TUNED),
    *(Case("not tuned on, batch 1, fp16", name) for name in UNTUNED),
    Case("100 decoder steps, fp32", LOOP, precision="model"),
    *(Case("batch 32, fp16", name, batch=32) for name in TUNED),
    *(Case("batch 1, fp32", name, precision="model") for name in TUNED),
]


class Peer:
    """A process of peer.py."""

    def __init__(self, *arguments: object) -> None:
        command = [sys.executable, str(HERE / "peer.py"), *map(str, arguments)]
        environment = {**os.environ, "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def await_ready(self) -> bool:
        assert self.process.stdout is not None
        return "ready\n" in self.process.stdout

    def measure(self) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def end(self) -> None:
        self.process.kill()
        self.process.wait()


class Comparison:
    def __init__(self, program: Path, work: Path, flags: list[str]) -> None:
        self.program = program
        self.work = work
        self.flags = flags

    def output_of(self, *arguments: object) -> str:
        return subprocess.run(
            [self.program, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def folder(self, case: Case) -> Path:
        return self.work / case.name / f"{case.batch}-{case.precision}"

    def ours(self, mode: str, case: Case, *more: object) -> Any:
        folder = self.folder(case)
        model = folder.parent / ("loop.onnx" if case.name == LOOP and mode != "steps" else "model.onnx")
        inputs = [word for file in folder.glob("input_*.npy") for word in ("--input", f"{file.stem}={file}")]
        options = ["--precision", case.precision, "--cache-dir", folder / "cache", *self.flags, *more]
        return json.loads(self.output_of(mode, model, *inputs, *options) or "{}")

    def error_of(self, case: Case) -> float:
        actual, expected = (np.load(self.folder(case) / file) for file in ("output_0.npy", "expected.npy"))
        return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))

    def row(self, case: Case, peer: Peer, floor: Any, ceilings: Any) -> tuple[float, list[str]]:
        cold = f"{self.ours('load', case)['load_seconds']:.1f}" if case.table == CASES[0].table else ""
        ours = self.ours("latency", case, "--output-dir", self.folder(case))
        theirs = peer.measure()
        if not (error := self.error_of(case)) <= TOLERANCE[case.precision]:
            raise ValueError(f"its result is off by {error:.1e}")
        repeats = 100 if case.name == LOOP else 1
        floors = (
            floor["bytes"] / ceilings["bytes"],
            repeats * floor["operations"] / ceilings[case.precision],
            repeats * floor["critical_path"] * ceilings["node"],
        )
        ratio = theirs["microseconds"] / ours["microseconds"]
        return ratio, [
            case.name,
            f"{ours['microseconds']:.0f}",
            f"{theirs['microseconds']:.0f}",
            f"{ratio:.2f}",
            " / ".join(f"{time:.0f}" for time in floors),
            str(floor["steps"]),
            f"{error:.0e}",
            f"{ours['peak_bytes'] / 2**20:.0f} / {theirs['peak_bytes'] / 2**20:.0f}",
            f"{cold and cold + ' / '}{ours['load_seconds']:.2f}",
        ]

    def prepare(self, case: Case, export: Peer, peer: Peer) -> Any:
        """Gives the floor, or None if either side failed."""
        try:
            if not peer.await_ready() or export.process.wait() != 0:
                return None
            # The first table times a load with an empty cache.
            if case.table != CASES[0].table:
                self.ours("load", case)
            return self.ours("floor", case)
        except subprocess.CalledProcessError:
            return None

    def run(self, cases: list[Case], patience: float) -> bool:
        exports = {name: Peer("export", self.work, name) for name in {case.name for case in cases}}
        peers = {case: Peer("compile", self.work, case.name, case.batch, case.precision) for case in cases}
        card = Peer("ceilings")
        try:
            with ThreadPoolExecutor(len(cases)) as pool:
                futures = {
                    case: pool.submit(self.prepare, case, exports[case.name], peers[case]) for case in cases
                }
                late = wait(futures.values(), patience).not_done
                for case in (case for case in cases if futures[case] in late):
                    peers[case].end()
                    exports[case.name].end()
            card.await_ready()
            return self.report(
                {case: None if done in late else done.result() for case, done in futures.items()},
                peers,
                card.measure(),
            )
        finally:
            for peer in [*exports.values(), *peers.values(), card]:
                peer.end()

    def report(self, floors: dict[Case, Any], peers: dict[Case, Peer], ceilings: Any) -> bool:
        ceilings["node"] = float(self.output_of("node"))
        print(
            f"{ceilings['card']}, PyTorch {ceilings['torch']}: {ceilings['bytes'] / 1e6:.1f} TB/s, "
            f"{ceilings['fp16'] / 1e6:.0f} TFLOP/s in fp16 and {ceilings['model'] / 1e6:.0f} in fp32, "
            f"{ceilings['node']:.2f} µs for a node"
        )
        measured = 0
        for table in dict.fromkeys(case.table for case in floors):
            print(
                f"\n| {table} | µs | peer, µs | ratio | floors, µs | steps | error | MiB / peer's | load, s |"
            )
            print("|---" * 9 + "|")
            ratios = []
            for case in (case for case in floors if case.table == table):
                try:
                    if floors[case] is None:
                        raise ValueError("it could not be prepared")
                    ratio, cells = self.row(case, peers[case], floors[case], ceilings)
                except (ValueError, subprocess.CalledProcessError) as error:
                    print(f"| {case.name} | failed: {error} |", flush=True)
                    continue
                ratios.append(ratio)
                print("|", " | ".join(cells), "|", flush=True)
                if case.name == LOOP:
                    stepped = self.ours("steps", case, "--iterations", 100)["microseconds"]
                    print(f"| the same, as our graph for each step with a read-back | {stepped:.0f} |")
            if len(ratios) > 1:
                print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} |")
            measured += len(ratios)
        return measured == len(floors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the build folder")
    parser.add_argument("--only", default="", help="a pattern for the cases, such as 'resnet50 batch 32'")
    parser.add_argument(
        "--patience", type=float, default=3600, help="seconds that exporting and compiling may take"
    )
    parser.add_argument("--autotune", action="store_true", help="let the runtime time the libraries' engines")
    arguments = parser.parse_args()
    cases = [case for case in CASES if re.search(arguments.only, f"{case.name} {case.table}")]
    program = arguments.build / "bin/benchmarks/runtime_benchmark"
    if not cases or not program.exists():
        parser.error(f"{program} is not built" if cases else "no case is left")
    with tempfile.TemporaryDirectory() as work:
        return (
            0
            if Comparison(program, Path(work), ["--autotune", ""] * arguments.autotune).run(
                cases, arguments.patience
            )
            else 1
        )


if __name__ == "__main__":
    sys.exit(main())
