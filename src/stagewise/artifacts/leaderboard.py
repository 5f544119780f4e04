"""Reading the leaderboard."""

import csv
from pathlib import Path

from stagewise.config.kinds import KINDS


def read_leaderboard(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def leader(path: Path) -> str:
    """Return the model that is submitted by default: the marked one, or else the best that answers every row."""
    rows = [row for row in read_leaderboard(path) if not KINDS[row["kind"]].rejects]
    return next((row for row in rows if row.get("default") == "yes"), rows[0])["model"]
