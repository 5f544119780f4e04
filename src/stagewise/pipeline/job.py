"""What a step is given to do its work."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

PROGRESS_SECONDS = 3


@dataclass
class Job:
    name: str
    inputs: dict[str, Path]
    outputs: dict[str, Path]  # moved into place once the whole step has succeeded
    threads: int
    origin: str  # a hash of the inputs, the code and the library versions
    identity: str  # a hash of the origin and the params
    terminal: TextIO | None = None
    _spoke: float = field(default_factory=time.monotonic)

    def say(self, text: str) -> None:
        """Write to the log and to the terminal."""
        for stream in (sys.stdout, self.terminal):
            if stream:
                print(f"{self.name}: {text}", file=stream, flush=True)

    def progress(self, done: int, total: int) -> None:
        if time.monotonic() - self._spoke > PROGRESS_SECONDS:
            self._spoke = time.monotonic()
            self.say(f"{done:,} of {total:,} scores ({done / total:.0%})")
