"""Reading the leaderboard."""

import csv
from pathlib import Path


def read_leaderboard(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def leader(path: Path) -> str:
    """Return the best model by cross-validation that answers every row."""
    return next(row["model"] for row in read_leaderboard(path) if row["kind"] != "majority_vote")
