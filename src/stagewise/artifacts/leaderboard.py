"""Reading the leaderboard."""

import csv
from pathlib import Path

from stagewise.config.kinds import KINDS


def read_leaderboard(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def leader(path: Path) -> str:
    """Return the best model by cross-validation that answers every row."""
    return next(row["model"] for row in read_leaderboard(path) if not KINDS[row["kind"]].rejects)
