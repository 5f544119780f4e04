"""What a script is given to do its work."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PROGRESS_SECONDS = 0.2


@dataclass
class Job:
    name: str
    inputs: dict[str, Path]
    outputs: dict[str, Path]  # moved into place once the whole step has succeeded
    threads: int
    origin: str  # a hash of the inputs, the code and the library versions
    tell: Callable[[str | float], None] | None = None  # sends the terminal a note, or the share of the work done
    _told: float = field(default_factory=time.monotonic)

    def say(self, text: str) -> None:
        """Write to the log and to the terminal."""
        print(f"{self.name}: {text}", flush=True)
        if self.tell:
            self.tell(f"{self.name}: {text}")

    def progress(self, done: int, total: int) -> None:
        if self.tell and time.monotonic() - self._told > PROGRESS_SECONDS:
            self._told = time.monotonic()
            self.tell(done / total)
