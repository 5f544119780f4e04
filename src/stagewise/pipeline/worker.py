"""The inside of a job's process."""

import gc
import os
import signal
import sys
import time
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from stagewise.errors import StagewiseError, describe
from stagewise.imports import import_object, project_code
from stagewise.parallel import die_with_parent
from stagewise.pipeline.job import Job


def work(action: str, job: Job, settings: dict[str, Any], log: str, answer: Connection) -> None:
    """Run a step's action, and answer with None or with why it failed."""
    import pyarrow

    gc.freeze()  # so that no collection copies the pages shared with the server
    gc.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    die_with_parent()
    pyarrow.set_cpu_count(job.threads)
    started = time.monotonic()
    try:
        job.terminal = os.fdopen(os.dup(2), "w")
        with Path(log).open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        with project_code(Path()):
            import_object(f"stagewise.steps.{action}")(job, **settings)
        print(f"{job.name}: finished in {time.monotonic() - started:.2f} s", flush=True)
    except Exception as error:
        expected = isinstance(error, StagewiseError | MemoryError | OSError)
        try:
            print(describe(error) if expected else traceback.format_exc(), file=sys.stderr, flush=True)
        finally:
            answer.send(describe(error) if expected else f"{describe(error)} (details in {log})")
    else:
        answer.send(None)
