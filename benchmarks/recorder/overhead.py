"""Measures what watching costs: graphlens in each of its modes, beside Nsight Systems and torch.profiler.

Each tool has a process of its own. They take turns on the GPU, one workload at a time. A second
process with no tool shows the noise.
"""

import argparse
import json
import math
import os
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

REPLAYS = [
    f"{graph}, {style}"
    for style in ("waiting", "back to back")
    for graph in ("tiny chain", "mid chain", "ResNet-50", "BERT-base", "MiniLM")
]
LOOPS = [*REPLAYS, "eager ResNet-50"]
PEERS = ["nsys node", "torch.profiler"]
TOOLS = ["none", "none again", "light", "default", "every-node", "nsys graph", *PEERS]


class Worker:
    def __init__(self, tool: str, folder: Path, options: argparse.Namespace) -> None:
        folder.mkdir()
        for pipe in ("requests", "answers"):
            os.mkfifo(folder / pipe)
        self.graphlens = options.graphlens
        self.trace = folder / "trace.glens"
        command: list[str | Path] = [sys.executable, Path(__file__).with_name("workloads.py"), folder]
        command += ["--launches", str(options.launches)]
        if tool == "torch.profiler":
            command.append("--profile")
        elif tool.startswith("nsys"):
            settings = ["--trace=cuda", f"--cuda-graph-trace={tool.split()[1]}", "--sample=none"]
            command = [options.nsys, "profile", *settings, "--cpuctxsw=none", "-o", folder / "out", *command]
        elif not tool.startswith("none"):
            mode = [] if tool == "default" else [f"--{tool}"]
            command = [options.graphlens, "record", *mode, "-o", self.trace, "--", *command]
        # Past its usual limit, torch.profiler would stop recording.
        (folder / "kineto.conf").write_text("ACTIVITIES_MAX_GPU_BUFFER_SIZE_MB=8000\n")
        environment = {**os.environ, "KINETO_CONFIG": str(folder / "kineto.conf")}
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        self.folder = folder

    def connect(self) -> Any:
        """Waits until the workloads are built, and returns the GPU's name."""
        self.answers = os.fdopen(os.open(self.folder / "answers", os.O_RDONLY | os.O_NONBLOCK))
        self.requests = os.fdopen(os.open(self.folder / "requests", os.O_RDWR), "w")
        while not select.select([self.answers], [], [], 0.1)[0]:
            if self.process.poll() is not None:
                sys.exit(f"{self.process.args!r} failed")
        os.set_blocking(self.answers.fileno(), True)
        return json.loads(self.answers.readline())

    def ask(self, request: str) -> float:
        """Not a number once the process has died."""
        print(request, file=self.requests, flush=True)
        answer = self.answers.readline()
        if not answer and self.process.returncode is None:
            print(f"{self.folder.name} ended with status {self.process.wait()} in '{request}'")
            if self.trace.exists():
                subprocess.run([self.graphlens, "check", self.trace], check=False)
        return float(answer or "nan")


def measure(workers: dict[str, Worker], name: str, rounds: int) -> dict[str, float]:
    """The mean, so that the launches that are sampled count too."""
    runs = [{tool: worker.ask(name) for tool, worker in workers.items()} for _ in range(rounds)]
    return {tool: statistics.fmean(run[tool] for run in runs) for tool in workers}


def print_row(name: str, times: dict[str, float]) -> None:
    overheads = [f"{time / times['none'] - 1:+.1%}" for tool, time in times.items() if tool != "none"]
    print("|", " | ".join([name, f"{times['none']:,.0f}", *overheads]), "|", flush=True)


def print_share_of_peer(results: dict[str, dict[str, float]], tool: str) -> None:
    # An overhead too small to measure must not pull the mean to zero.
    shares = [
        max(times[tool] - times["none"], times["none"] / 200)
        / max(
            min(times[peer] for peer in PEERS if not math.isnan(times[peer])) - times["none"],
            times["none"] / 200,
        )
        for times in results.values()
    ]
    mean = statistics.geometric_mean(shares)
    print(f"{tool}: {mean:.2f} of the better peer's overhead (geometric mean), {max(shares):.2f} at worst")


def node_times(graphlens: str, trace: Path) -> list[dict[str, int]]:
    command: list[str | Path] = [graphlens, "report", trace, "--format", "json"]
    graphs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["graphs"]
    return [node["time"] for graph in graphs if graph["launches"] for node in graph["node_list"]]


def print_agreement(graphlens: str, sampled: Path, whole: Path) -> None:
    every = node_times(graphlens, whole)
    pairs = zip(node_times(graphlens, sampled), every, strict=True)
    errors = sorted(abs(some["median_ns"] / full["median_ns"] - 1) for some, full in pairs)
    close = sum(error <= 0.05 for error in errors)
    print(f"node medians, default against every-node: {close} of {len(errors)} within 5%,", end=" ")
    print(f"median difference {statistics.median(errors):.1%}, largest {errors[-1]:.1%}")
    timings = sum(time["count"] for time in every)
    print(
        f"every-node trace: {whole.stat().st_size / timings:.1f} bytes for each of {timings:,} node timings,",
        end=" ",
    )
    print("all other records included")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphlens", default=Path(__file__).parents[2] / "build/bin/graphlens")
    parser.add_argument("--nsys", default=shutil.which("nsys"))
    parser.add_argument("--tools", nargs="+", choices=TOOLS[1:], default=TOOLS[1:])
    parser.add_argument("--launches", type=int, default=100, help="in each round")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    if not options.nsys and any(tool.startswith("nsys") for tool in options.tools):
        parser.error("nsys was not found: give --nsys, or leave it out of --tools")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        workers = {tool: Worker(tool, Path(scratch, tool), options) for tool in ["none", *options.tools]}
        print(*{worker.connect() for worker in workers.values()})
        print("|", " | ".join(["workload", "µs with no tool", *options.tools]), "|")
        print("|---" * (len(workers) + 1) + "|")
        results = {}
        for name in LOOPS:
            results[name] = measure(workers, name, options.rounds)
            print_row(name, results[name])
        memory = measure(workers, "memory", 1)
        results["start-up"] = measure(workers, "start-up", 1)
        print_row("start-up", results["start-up"])
        extra = [f"{tool} {(kib - memory['none']) / 1024:+.0f} MiB" for tool, kib in memory.items()]
        print("\npeak host memory before start-up:", ", ".join(extra[1:]))
        if {*PEERS, "default", "every-node"} <= workers.keys():
            print_share_of_peer(results, "default")
            print_share_of_peer(results, "every-node")
        for worker in workers.values():
            worker.requests.close()
        for worker in workers.values():
            worker.process.wait()
        if {"default", "every-node"} <= workers.keys():
            print_agreement(options.graphlens, workers["default"].trace, workers["every-node"].trace)


if __name__ == "__main__":
    main()
