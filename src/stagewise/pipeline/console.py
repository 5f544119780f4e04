"""What a run says on the terminal."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stagewise.errors import StagewiseError, describe
from stagewise.leaders import read_leaderboard
from stagewise.metrics import METRICS, show_score
from stagewise.pipeline import paths


class StepFailed(Exception):
    """Tells Snakemake that a job failed. The cause is shown once, when the run ends."""


class Unrepeated(logging.Filter):
    """Drops Snakemake's account of our own failed jobs, a traceback that says nothing of the cause."""

    def __init__(self, rules: set[str]) -> None:
        super().__init__()
        self._rules = rules

    def filter(self, record: logging.LogRecord) -> bool:
        if (
            str(getattr(record, "event", "")).endswith("job_error")
            and getattr(record, "rule_name", None) in self._rules
        ):
            return False
        noise = (
            StepFailed.__name__,
            "no backup found",
            "(updating job failed)",
            "because a job execution failed",
        )
        return not any(words in record.getMessage() for words in (*noise, "jobs to execute", " jobs..."))


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def refusing() -> Iterator[None]:
    """End the process with one message if the block raises an error that the user can put right."""
    try:
        yield
    except (StagewiseError, OSError) as error:
        raise SystemExit(f"Error: {describe(error)}") from None


def leaderboard(metric: str) -> str:
    rows = read_leaderboard(Path(paths.LEADERBOARD))
    width = max(len(row["model"]) for row in rows) + 2
    parts = ("cv", "holdout", "train")
    lines = [f"{METRICS[metric].title:<{width}}" + "".join(f"{part:>12}" for part in parts)]
    lines += [
        f"{row['model']:<{width}}" + "".join(f"{show_score(float(row[part] or 'nan')):>12}" for part in parts)
        for row in rows
    ]
    return "\n".join(lines)
