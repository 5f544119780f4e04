"""The inside of a job's process."""

import gc
import os
import runpy
import signal
import sys
import time
import traceback
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from stagewise.core import paths
from stagewise.core.cores import one_core_of
from stagewise.core.errors import StagewiseError, describe
from stagewise.core.imports import UserCode, import_object
from stagewise.core.job import Job
from stagewise.core.parallel import die_with_parent
from stagewise.core.shared import sharing_in
from stagewise.provenance.reads import ReadLog

WORKED = "the processors worked for"


@dataclass(frozen=True)
class Call:
    """A script's `main`, or a function by import path, with its arguments."""

    action: Path | str
    job: Job
    settings: dict[str, Any]
    log: str
    reads: ReadLog | None = None
    cores: int | None = None  # of the run, if its jobs lend them to each other

    def __call__(self) -> None:
        with UserCode(Path()).active(), self.reads.watching() if self.reads else nullcontext():
            main = (
                import_object(self.action) if isinstance(self.action, str) else runpy.run_path(str(self.action))["main"]
            )
            main(self.job, **self.settings)


@dataclass(frozen=True)
class Ended:
    failure: str | None = None


def work(call: Call, pipe: Connection) -> None:
    """Make a call. The pipe takes the job's notes and progress, and last how it ended."""
    import pyarrow

    gc.freeze()  # so that no collection copies the pages shared with the server
    gc.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    die_with_parent()
    warnings.filterwarnings("ignore", "'C' was deprecated")  # its successor is not in scikit-learn 1.9
    pyarrow.set_cpu_count(call.job.threads)
    try:
        call.job.tell = pipe.send
        with Path(call.log).open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        core = one_core_of(Path(paths.CORES), call.cores) if call.cores else nullcontext()
        with core, sharing_in(Path(paths.SHARED)):
            started = time.monotonic()
            call()
        print(f"{call.job.name}: {WORKED} {sum(os.times()[:4]):.2f} s")
        print(f"{call.job.name}: finished in {time.monotonic() - started:.2f} s", flush=True)
    except Exception as error:
        expected = isinstance(error, StagewiseError | MemoryError | OSError)
        try:
            print(describe(error) if expected else traceback.format_exc(), file=sys.stderr, flush=True)
        finally:
            pipe.send(Ended(describe(error) if expected else f"{describe(error)} (details in {call.log})"))
    else:
        pipe.send(Ended())


def logged_seconds(log: str, words: str = "finished in") -> float | None:
    """Return how long the job that wrote this log took, or the time after other words of it."""
    try:
        return float(Path(log).read_text(errors="replace").rpartition(f": {words} ")[2].partition(" s\n")[0])
    except OSError, ValueError:
        return None
