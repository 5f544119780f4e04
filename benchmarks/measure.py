"""Timing whole commands, and the memory of all their processes."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# The commands that are timed are those of the environment that runs the benchmark.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
CORES = 2
# CI sets this to check that each benchmark still runs. Its figures then mean nothing.
TINY = bool(os.environ.get("STAGEWISE_TINY"))
# A benchmark may hold its own process to one thread. The commands that it starts get no such limit.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}


@dataclass(frozen=True)
class Ratio:
    what: str
    first: float
    second: float
    least: float = 0
    most: float = math.inf
    unit: str = "s"

    def row(self) -> str:
        ratio, digits = self.first / self.second, {"s": 2, "ms": 1, "": 4}.get(self.unit, 0)
        target = f"≥ {self.least}" if self.least else f"≤ {self.most}"
        missed = "" if self.least <= ratio <= self.most else ", **missed**"
        measured = f"{self.first:,.{digits}f} / {self.second:,.{digits}f} {self.unit}"
        return f"| {self.what} | {measured} | {ratio:.2f} | {target}{missed} |"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # 0 unless it was watched


def run(*command: object, cwd: Path, watch_memory: bool = False) -> Cost:
    """Run a command. Watching its memory takes up to a twentieth of a core."""
    with tempfile.TemporaryFile() as said:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=ENVIRONMENT, stdout=said, stderr=subprocess.STDOUT
        )
        while watch_memory and process.poll() is None:
            looked = time.perf_counter()
            with suppress(psutil.Error):
                top = psutil.Process(process.pid)
                # A page that processes share counts once.
                peak = max(peak, sum(each.memory_full_info().pss for each in (top, *top.children(recursive=True))))
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.02, 20 * (time.perf_counter() - looked)))
        if process.wait():
            said.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{said.read().decode()[-3000:]}")
        return Cost(time.perf_counter() - started, peak / 1e6)


def tenfold(what: str, large: Cost, small: Cost) -> Iterator[Ratio]:
    yield Ratio(f"Ten times the rows: {what}", large.seconds, small.seconds, most=12)
    yield Ratio("Its memory", large.megabytes, small.megabytes, most=12, unit="MB")


def make_cold(project: Path, *folders: str) -> Path:
    for folder in folders or ("results", "data/processed", ".stagewise", ".snakemake"):
        shutil.rmtree(project / folder, ignore_errors=True)
    return project


def snakemake(*targets: str, cwd: Path, cores: int = CORES, watch_memory: bool = False) -> Cost:
    return run("snakemake", "--cores", cores, *targets, cwd=cwd, watch_memory=watch_memory)
