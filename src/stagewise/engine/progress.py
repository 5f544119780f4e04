"""How far a run has come: one live line on a terminal, and a few plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Mapping
from typing import Any

from stagewise.core.metrics import Metric, show_score

PLAIN_LINES = 5


class Progress:
    def __init__(self, seconds: Mapping[str, float], metric: Metric, *, shown: bool) -> None:
        """`seconds` is a guess at how long each job takes. Only their proportions matter."""
        self._seconds, self._metric, self._shown = seconds, metric, shown
        self._shares: dict[str, float] = {}
        self._best: tuple[float, str] | None = None
        self._started, self._printed = time.monotonic(), 0
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._bar: Any = None
        if shown and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                total=1.0, leave=False, dynamic_ncols=True, bar_format="{percentage:3.0f}% |{bar:12}| {desc}"
            )
            threading.Thread(target=self._tick, daemon=True).start()

    def advance(self, job: str, share: float) -> None:
        with self._lock:
            self._shares[job] = max(share, self._shares.get(job, 0))
            done = self._done()
            if self._shown and self._bar is None and done < 1 and int(done * PLAIN_LINES) > self._printed:
                self._printed = int(done * PLAIN_LINES)
                print(f"{done:.0%}: {self._status()}", file=sys.stderr, flush=True)

    def scored(self, model: str, score: float) -> None:
        if self._best is None or self._metric.sign * (score - self._best[0]) > 0:
            self._best = score, model

    def clear(self) -> None:
        """Take the live line away, so that something else can be printed. It is back within a moment."""
        with self._lock:
            if self._bar is not None:
                self._bar.clear()

    def say(self, text: str) -> None:
        with self._lock:
            self.clear()
            print(text, file=sys.stderr, flush=True)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._bar is not None:
                self._bar.close()

    def _done(self) -> float:
        done = sum(seconds * self._shares.get(job, 0) for job, seconds in self._seconds.items())
        return done / (sum(self._seconds.values()) or 1)

    def _status(self) -> str:
        finished, done = sum(self._shares.get(job) == 1 for job in self._seconds), self._done()
        parts = [f"{finished} of {len(self._seconds)} steps"]
        if done > 0.02:
            left = (time.monotonic() - self._started) * (1 - done) / done
            parts.append(f"about {left / 60:.0f} min left" if left > 90 else f"about {max(left, 1):.0f} s left")
        if self._best:
            parts.append(f"best {self._metric.title} {show_score(self._best[0])} ({self._best[1]})")
        return ", ".join(parts)

    def _tick(self) -> None:
        while not self._closed.wait(0.25):
            with self._lock:
                if not self._closed.is_set():
                    self._bar.n = min(self._done(), 1)
                    self._bar.set_description_str(self._status())
