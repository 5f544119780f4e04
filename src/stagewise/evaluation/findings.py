"""Findings about the data itself. These are the serious ones, which the terminal shows too."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from stagewise.core.errors import listed
from stagewise.dataset.table import Dataset

TWINS = 0.02


@dataclass(frozen=True)
class Finding:
    topic: str
    title: str
    text: str
    edits: list[str]  # `backticks` mark params


def giveaway(data: Dataset, names: Collection[str]) -> Iterator[Finding]:
    if names:
        yield Finding(
            "giveaway",
            "A feature gives the target away",
            f"Alone, {listed(names)} predicts {data.target.name} almost perfectly. "
            "If it is only known afterwards, every score here is too good.",
            _removal(data, names),
        )


def duplicates(twins: float, by_chance: float, *, related: bool) -> Iterator[Finding]:
    """Rows that are `related` by a group or by time are split by that, so their copies can only be dropped."""
    if twins > max(TWINS, 3 * by_chance):
        yield Finding(
            "duplicates",
            "Duplicate rows lie across the split",
            f"{twins:.0%} of rows have an identical row, target included, in another fold or across the holdout. "
            "If they are copies of one case, models are scored on rows that they have seen.",
            [f"Set `split.copies` to `{'drop' if related else 'together'}`."],
        )


def drift(data: Dataset, distances: Mapping[str, float]) -> Iterator[Finding]:
    if distances:
        worst = sorted(distances, key=lambda name: -distances[name])
        yield Finding(
            "drift",
            "The test file differs from the training file",
            "These are distributed differently, by this share of rows: "
            f"{listed(f'{name} ({distances[name]:.0%})' for name in worst)}. "
            "Test scores may fall short of those here. If the test rows are later, or from other groups, split by "
            "time or by group so that validation differs in the same way.",
            _removal(data, distances, "If they were recorded differently, remove"),
        )


def _removal(data: Dataset, names: Collection[str], verb: str = "Remove") -> list[str]:
    """Return the edit that removes these features' columns, unless no column would be left."""
    sources = dict.fromkeys(feature.source for feature in data.features if feature.name in names)
    if all(feature.source in sources for feature in data.features):
        return []
    return [f"{verb} {', '.join(f'`{source}`' for source in sources)} from `features`."]
