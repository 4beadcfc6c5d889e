"""Times the runtime against torch.compile in a CUDA graph, and prints Markdown tables.

It needs a GPU, and torch, torchvision, transformers and onnxscript. It goes in rounds: exporting and
compiling run side by side, and then each measurement has the GPU to itself.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from threading import Timer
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

    def await_ready(self, patience: float) -> bool:
        assert self.process.stdout is not None
        alarm = Timer(patience, self.end)
        alarm.start()
        is_ready = "ready\n" in self.process.stdout
        alarm.cancel()
        return is_ready

    def measure(self) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def end(self) -> None:
        self.process.kill()
        self.process.wait()


def rounds_of(cases: list[Case], jobs: int) -> list[list[Case]]:
    """Whole tables, with about as many cases as jobs. A compiled peer holds gigabytes until it is timed."""
    rounds: list[list[Case]] = []
    for table in (list(rows) for _, rows in groupby(cases, lambda case: case.table)):
        if not rounds or len(rounds[-1]) + len(table) > jobs:
            rounds.append([])
        rounds[-1] += table
    return rounds


class Comparison:
    def __init__(self, program: Path, work: Path, flags: list[str], patience: float) -> None:
        self.patience = patience
        self.peers: dict[Case, Peer] = {}
        self.ceilings: dict[str, Any] = {}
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

    def row(self, case: Case, floor: Any) -> tuple[float, list[str]]:
        cold = f"{self.ours('load', case)['load_seconds']:.1f}" if case.table == CASES[0].table else ""
        ours = self.ours("latency", case, "--output-dir", self.folder(case))
        theirs = self.peers[case].measure()
        if not (error := self.error_of(case)) <= TOLERANCE[case.precision]:
            raise ValueError(f"its result is off by {error:.1e}")
        repeats = 100 if case.name == LOOP else 1
        floors = (
            floor["bytes"] / self.ceilings["bytes"],
            repeats * floor["operations"] / self.ceilings[case.precision],
            repeats * floor["critical_path"] * self.ceilings["node"],
        )
        ratio = theirs["microseconds"] / ours["microseconds"]
        held, peak = ours["held_bytes"] / 2**20, ours["peak_bytes"] / 2**20
        return ratio, [
            case.name,
            f"{ours['microseconds']:.0f}",
            f"{theirs['microseconds']:.0f}",
            f"{ratio:.2f}",
            " / ".join(f"{time:.0f}" for time in floors),
            str(floor["steps"]),
            f"{error:.0e}",
            f"{held:.0f} ({peak:.0f}) / {theirs['peak_bytes'] / 2**20:.0f}",
            f"{cold and cold + ' / '}{ours['load_seconds']:.2f}",
        ]

    def export(self, name: str) -> None:
        exporter = Peer("export", self.work, name)
        exporter.await_ready(self.patience)
        exporter.end()

    def compile(self, case: Case) -> bool:
        self.peers[case] = Peer("compile", self.work, case.name, case.batch, case.precision)
        return self.peers[case].await_ready(self.patience)

    def floor(self, case: Case) -> Any:
        """Also fills our cache, except for the first table, which times that. None if our side failed."""
        try:
            if case.table != CASES[0].table:
                self.ours("load", case)
            return self.ours("floor", case)
        except subprocess.CalledProcessError:
            return None

    def start_card(self) -> Peer:
        card = Peer("ceilings")
        card.await_ready(self.patience)
        return card

    def print_ceilings(self, card: Peer) -> None:
        rates = self.ceilings = {**card.measure(), "node": float(self.output_of("node"))}
        card.end()
        print(
            f"{rates['card']}, PyTorch {rates['torch']}: {rates['bytes'] / 1e6:.1f} TB/s, "
            f"{rates['fp16'] / 1e6:.0f} TFLOP/s in fp16 and {rates['model'] / 1e6:.0f} in fp32, "
            f"{rates['node']:.2f} µs for a node"
        )

    def run_round(self, cases: list[Case], jobs: int) -> bool:
        with ThreadPoolExecutor(jobs) as pool:
            compiled = {case: pool.submit(self.compile, case) for case in cases}
            names = [
                name
                for name in dict.fromkeys(case.name for case in cases)
                if not (self.work / name / "model.onnx").exists()
            ]
            exports = {name: pool.submit(self.export, name) for name in names}
            card = None if self.ceilings else pool.submit(self.start_card)

            def prepare(case: Case) -> Any:
                if case.name in exports:
                    exports[case.name].result()
                return self.floor(case) if compiled[case].result() else None

            floors = dict(zip(cases, pool.map(prepare, cases), strict=True))
        if card:
            self.print_ceilings(card.result())
        tables = [dict(rows) for _, rows in groupby(floors.items(), lambda row: row[0].table)]
        return sum(map(self.print_table, tables)) == len(cases)

    def print_table(self, floors: dict[Case, Any]) -> int:
        """Gives the number of cases that could be measured."""
        title = next(iter(floors)).table
        print(f"\n| {title} | µs | peer, µs | ratio | floors, µs | steps | error | MiB / peer's | load, s |")
        print("|---" * 9 + "|")
        ratios = []
        for case, floor in floors.items():
            try:
                if floor is None:
                    raise ValueError("it could not be prepared")
                ratio, cells = self.row(case, floor)
            except (ValueError, subprocess.CalledProcessError) as error:
                print(f"| {case.name} | failed: {error} |", flush=True)
                continue
            ratios.append(ratio)
            print("|", " | ".join(cells), "|", flush=True)
            if case.name == LOOP:
                stepped = self.ours("steps", case, "--iterations", 100)["microseconds"]
                print(f"| the same, as our graph for each step with a read-back | {stepped:.0f} |")
        if len(ratios) > 1:
            print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} |", flush=True)
        return len(ratios)

    def run(self, cases: list[Case], jobs: int) -> bool:
        is_complete = True
        for some in rounds_of(cases, jobs):
            try:
                is_complete &= self.run_round(some, jobs)
            finally:
                with ThreadPoolExecutor(jobs) as pool:
                    pool.map(Peer.end, self.peers.values())
        return is_complete


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the build folder")
    parser.add_argument("--only", default="", help="a pattern for the cases, such as 'resnet50 batch 32'")
    parser.add_argument(
        "--patience", type=float, default=3600, help="seconds that one export or compilation may take"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many of those run at once")
    parser.add_argument("--autotune", action="store_true", help="let the runtime time the libraries' engines")
    arguments = parser.parse_args()
    cases = [case for case in CASES if re.search(arguments.only, f"{case.name} {case.table}")]
    program = arguments.build / "bin/benchmarks/runtime_benchmark"
    if not cases or not program.exists():
        parser.error(f"{program} is not built" if cases else "no case is left")
    with tempfile.TemporaryDirectory() as work:
        comparison = Comparison(
            program, Path(work), ["--autotune", ""] * arguments.autotune, arguments.patience
        )
        return 0 if comparison.run(cases, arguments.jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
