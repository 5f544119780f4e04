"""Starting each job as a fork of a server that has already imported the libraries."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from multiprocessing import forkserver
from pathlib import Path
from typing import Any

from stagewise.core.errors import StagewiseError
from stagewise.core.parallel import WORKER_DIED
from stagewise.engine.worker import Call, Ended, work

INTERRUPTED = "Interrupted. Run the same command to carry on."
# The libraries import these when first used, which would be in every job. One that is missing is passed over.
IMPORTED_LATE = ("multiprocessing.popen_forkserver", "pyarrow.pandas_compat", "pydantic.dataclasses", "email.parser")


class Launcher:
    def __init__(self) -> None:
        self._context = multiprocessing.get_context("forkserver")
        self._lock = threading.Lock()  # start() and join() both reap children, which is not thread-safe
        self._running: set[Any] = set()
        self.preloading = False
        self.stopped = False

    def preload(self, modules: Iterable[str]) -> None:
        """Start the server, which imports these modules."""
        self.preloading = True
        ours = sorted({module for module in modules if module.startswith("stagewise.")})
        self._context.set_forkserver_preload(["stagewise.engine.server", work.__module__, *ours, *IMPORTED_LATE])
        # Otherwise each job would first import Snakemake's command line, as its parent's main module.
        sys.modules["__main__"].__spec__ = ModuleSpec("__main__", None)
        forkserver.ensure_running()

    def run(self, call: Call, tell: Callable[[str | float], None]) -> None:
        Path(call.log).parent.mkdir(exist_ok=True)
        answer, answering = self._context.Pipe(duplex=False)
        process = self._context.Process(target=work, args=(call, answering))
        with answer:
            with self._lock, answering:
                if self.stopped:
                    raise StagewiseError(INTERRUPTED)
                process.start()
                self._running.add(process)
            try:
                if self.stopped:
                    process.kill()
                while not isinstance(news := answer.recv(), Ended):
                    tell(news)
                failure = news.failure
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
