"""The cores of a local run. Each job holds one, and a job with several tasks borrows those that are idle.

A core is a locked byte of one file, so the system frees it however its job ends.
"""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

POLL_SECONDS = 0.01


class Cores:
    def __init__(self, file: BinaryIO, count: int) -> None:
        self._file, self._count = file, count
        self._held: list[int] = []

    def hold(self, wanted: int) -> int:
        """Take or give back cores, to hold as near to this many as are free. Return how many are held."""
        while len(self._held) > wanted:
            fcntl.lockf(self._file, fcntl.LOCK_UN, 1, self._held.pop())
        for core in range(self._count):
            if len(self._held) < wanted and core not in self._held and self._take(core):
                self._held.append(core)
        return len(self._held)

    def _take(self, core: int) -> bool:
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, core)
        except BlockingIOError, PermissionError:  # which of them depends on the system
            return False
        return True


_CORES: list[Cores] = []


@contextmanager
def one_core_of(path: Path, count: int) -> Iterator[None]:
    """Wait for one of the `count` cores that this file stands for, and hold it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        cores = Cores(file, count)
        while not cores.hold(1):
            time.sleep(POLL_SECONDS)
        _CORES.append(cores)
        try:
            yield
        finally:
            _CORES.pop()


def hold_cores(wanted: int) -> int:
    """Return how many of the wanted cores this process may use until it asks again: one at least."""
    wanted = max(wanted, 1)
    return _CORES[-1].hold(wanted) if _CORES else wanted
