"""Measures what watching costs: graphlens in each of its modes, beside Nsight Systems and torch.profiler.

Each tool has a process of its own. They take turns on the GPU, one workload at a time. Those
marked "again" show how much two processes differ by themselves.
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

GRAPHS = ["tiny chain", "mid chain", "ResNet-50", "BERT-base", "MiniLM"]
START_UP_GRAPHS = 50
PEERS = ["nsys node", "torch.profiler"]
TOOLS = ["none", "none again", "light", "default", "every-node", "every-node again", "nsys graph", *PEERS]

NodeTimes = list[list[dict[str, int]]]
"""For each graph that was launched, the statistics of each node."""


class Worker:
    def __init__(self, tool: str, folder: Path, options: argparse.Namespace) -> None:
        folder.mkdir()
        for pipe in ("requests", "answers"):
            os.mkfifo(folder / pipe)
        self.graphlens = options.graphlens
        self.trace = folder / "trace.glens"
        command: list[str | Path] = [sys.executable, Path(__file__).with_name("workloads.py"), folder]
        command += ["--launches", str(options.launches), "--start-up-graphs", str(START_UP_GRAPHS)]
        if tool == "torch.profiler":
            command.append("--profile")
        elif tool.startswith("nsys"):
            settings = ["--trace=cuda", f"--cuda-graph-trace={tool.split()[1]}", "--sample=none"]
            command = [options.nsys, "profile", *settings, "--cpuctxsw=none", "-o", folder / "out", *command]
        elif not tool.startswith("none"):
            mode = [] if tool == "default" else [f"--{tool.split()[0]}"]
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

    def memory_mib(self) -> tuple[float, float]:
        """Of the watched process, and of the tool's own process if it has one."""
        watched = int(self.ask("pid"))
        return anonymous_mib(watched), anonymous_mib(self.process.pid) if self.process.pid != watched else 0


def anonymous_mib(pid: int) -> float:
    """It leaves out the pages of libraries, which are shared. Reading their unwind tables maps many."""
    lines = Path(f"/proc/{pid}/smaps").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Anonymous:")) / 1024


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


def node_times(graphlens: str, trace: Path) -> NodeTimes:
    command: list[str | Path] = [graphlens, "report", trace, "--format", "json"]
    graphs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["graphs"]
    return [[node["time"] for node in graph["node_list"]] for graph in graphs if graph["launches"]]


def print_agreement(tool: str, graphs: NodeTimes, reference: NodeTimes) -> None:
    ours, theirs = ([[node["median_ns"] for node in graph] for graph in side] for side in (graphs, reference))
    pairs = list(zip(ours, theirs, strict=True))
    errors = sorted(abs(a / b - 1) for pair in pairs for a, b in zip(*pair, strict=True))
    close = sum(error <= 0.05 for error in errors)
    print(
        f"node medians, {tool} against every-node: {close} of {len(errors)} within 5%,",
        f"median difference {statistics.median(errors):.1%}, largest {errors[-1]:.1%};",
        f"their sum for a graph differs by at most {max(abs(sum(a) / sum(b) - 1) for a, b in pairs):.1%}",
    )


def print_traces(graphlens: str, workers: dict[str, Worker]) -> None:
    whole = workers["every-node"].trace
    reference = node_times(graphlens, whole)
    for tool in ("default", "every-node again"):
        if tool in workers:
            print_agreement(tool, node_times(graphlens, workers[tool].trace), reference)
    timings = sum(node["count"] for graph in reference for node in graph)
    print(
        f"every-node trace: {whole.stat().st_size / timings:.1f} bytes for each of {timings:,} node timings,",
        "all other records included",
    )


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

        def run(rounds: int, *names: str) -> None:
            for name in names:
                results[name] = measure(workers, name, rounds)
                print_row(name, results[name])

        run(options.rounds, *(f"{graph}, waiting" for graph in GRAPHS))
        # The host's speed wanders, so these rounds are short and many.
        run(5 * options.rounds, "eager ResNet-50")
        memory = {tool: worker.memory_mib() for tool, worker in workers.items()}
        run(START_UP_GRAPHS, "start-up")
        # Last, as Nsight Systems' node mode can crash in them.
        run(options.rounds, *(f"{graph}, back to back" for graph in GRAPHS))
        extra = [f"{tool} {mib - memory['none'][0]:+.0f} / {own:.0f}" for tool, (mib, own) in memory.items()]
        print("\nMiB before start-up, in the watched process / in the tool's:", ", ".join(extra[1:]))
        if {*PEERS, "default", "every-node"} <= workers.keys():
            print_share_of_peer(results, "default")
            print_share_of_peer(results, "every-node")
        for worker in workers.values():
            worker.requests.close()
        for worker in workers.values():
            worker.process.wait()
        if "every-node" in workers:
            print_traces(options.graphlens, workers)
        if "default" in workers:
            # Workloads with a fault in them would measure something else.
            subprocess.run(
                [options.graphlens, "check", "--fail-on=error", workers["default"].trace], check=True
            )


if __name__ == "__main__":
    main()
