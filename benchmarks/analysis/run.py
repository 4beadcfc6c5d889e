"""Times the commands that read traces, and prints the tables of docs/benchmarks/analysis.md.

Usage: benchmarks/analysis/run.py [--build build] [--timings 10000000] [--repeats 5] [SHAPE...]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHAPES = ["model", "pieces", "large", "loop", "sampled"]
# Two of this shape's three timings come with calls, which cost far more to replay than timings do.
CALLS = "calls"
FORMATS = ["perfetto", "chrome", "csv", "sqlite", "html", "svg", "dot", "sarif", "junit"]
RECORDINGS = ["detector.glens", "runtime/twin_split.glens", "correct/static_cache_decoder.py.glens"]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[str | Path], repeats: int, output: Path | None = None) -> Cost:
    """The median of several runs of the whole command, from its start to its exit."""
    runs = []
    for _ in range(repeats):
        if output:
            output.unlink(missing_ok=True)
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        seconds = time.perf_counter() - start
        runs.append((seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6))
    return Cost(*(statistics.median(column) for column in zip(*runs, strict=True)))


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--timings", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("shapes", nargs="*", default=[*SHAPES, CALLS])
    options = parser.parse_args()
    graphlens = options.build / "bin/graphlens"

    def sizes_of(shape: str) -> list[int]:
        whole: int = options.timings // 10 if shape == CALLS else options.timings
        return [whole // 10, whole]

    print_heading("recording", "report")
    for name in RECORDINGS:
        cost = measure([graphlens, "report", ROOT / "sample_models/recordings" / name], 4 * options.repeats)
        print_row(f"`{name}`", f"{cost.seconds * 1e3:.0f} ms")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output = folder / "export"

        def compare(label: str, shape: str, command: list[str | Path]) -> None:
            tenth, whole = (
                measure([graphlens, *command, folder / f"{shape}-{size}.glens"], options.repeats, output)
                for size in sizes_of(shape)
            )
            print_row(
                label,
                f"{whole.seconds:.2f} s",
                f"{whole.cpu_seconds:.2f} s",
                f"{whole.megabytes:.0f} MB",
                f"{sizes_of(shape)[1] / whole.seconds / 1e6:.1f}",
                f"{whole.seconds / tenth.seconds:.1f}",
            )

        columns = ["time", "CPU time", "memory", "million timings a second", "time over that of a tenth"]
        print_heading("report of", *columns)
        for shape in options.shapes:
            for size in sizes_of(shape):
                generator = options.build / "bin/benchmarks/synthetic_trace"
                subprocess.run([generator, shape, str(size), folder / f"{shape}-{size}.glens"], check=True)
            compare(shape, shape, ["report"])
            if shape == "large":
                compare(f"{shape}, as JSON", shape, ["report", "--format", "json"])

        shape = options.shapes[0]
        print_heading(f"export of {shape}", *columns)
        for form in FORMATS:
            compare(form, shape, ["export", "--format", form, "-o", output])


if __name__ == "__main__":
    main()
