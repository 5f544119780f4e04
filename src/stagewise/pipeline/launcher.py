"""Starting each job as a fork of a server that has already imported the libraries."""

import multiprocessing
import sys
import threading
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from multiprocessing import forkserver
from pathlib import Path
from typing import Any

from stagewise.errors import StagewiseError
from stagewise.parallel import WORKER_DIED
from stagewise.pipeline.job import Job
from stagewise.pipeline.worker import work

INTERRUPTED = "Interrupted. Run the same command to carry on."


class Launcher:
    def __init__(self) -> None:
        self._context = multiprocessing.get_context("forkserver")
        self._lock = threading.Lock()  # start() and join() both reap children, which is not thread-safe
        self._running: set[Any] = set()
        self._preloading = False
        self.stopped = False

    def preload(self, modules: Iterable[str]) -> None:
        """Start the server, which imports these modules. Only the first call counts."""
        if self._preloading:
            return
        self._preloading = True
        ours = sorted({module for module in modules if module.startswith("stagewise.")})
        self._context.set_forkserver_preload(["stagewise.pipeline.server", work.__module__, *ours])
        # Otherwise each job would first import Snakemake's command line, as its parent's main module.
        sys.modules["__main__"].__spec__ = ModuleSpec("__main__", None)
        forkserver.ensure_running()

    def run(self, action: str, job: Job, settings: dict[str, Any], log: str) -> None:
        Path(log).parent.mkdir(exist_ok=True)
        answer, answering = self._context.Pipe(duplex=False)
        process = self._context.Process(target=work, args=(action, job, settings, log, answering))
        with answer:
            with self._lock, answering:
                if self.stopped:
                    raise StagewiseError(INTERRUPTED)
                process.start()
                self._running.add(process)
            try:
                if self.stopped:
                    process.kill()
                failure = answer.recv()
            except EOFError:
                failure = INTERRUPTED if self.stopped else WORKER_DIED
        with self._lock:
            process.join()
            self._running.discard(process)
        if failure:
            raise StagewiseError(failure)

    def stop(self) -> None:
        """Kill every job. Their workers follow."""
        self.stopped = True
        for process in list(self._running):
            process.kill()
