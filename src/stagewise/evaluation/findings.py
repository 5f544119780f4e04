"""Findings about the data itself. These are the serious ones, which the terminal shows too."""

from collections.abc import Iterator, Mapping, Sequence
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


def giveaway(data: Dataset, names: Sequence[str]) -> Iterator[Finding]:
    if names:
        sources = dict.fromkeys(feature.source for feature in data.features if feature.name in names)
        yield Finding(
            "giveaway",
            "A feature gives the target away",
            f"Alone, {listed(names)} predicts {data.target.name} almost perfectly. "
            "If it is only known afterwards, every score here is too good.",
            [f"Remove {listed(sources)} from `features`."],
        )


def duplicates(twins: float, by_chance: float) -> Iterator[Finding]:
    if twins > max(TWINS, 3 * by_chance):
        yield Finding(
            "duplicates",
            "Duplicate rows lie across the split",
            f"{twins:.0%} of rows have an identical row, target included, in another fold or across the holdout. "
            "If they are copies of one case, models are scored on rows that they have seen.",
            ["Set `split.copies: together`, or `split.group` to a column that the copies share."],
        )


def drift(distances: Mapping[str, float]) -> Iterator[Finding]:
    if distances:
        worst = sorted(distances, key=lambda name: -distances[name])
        yield Finding(
            "drift",
            "The test file differs from the training file",
            "These are distributed differently, by this share of rows: "
            f"{listed(f'{name} ({distances[name]:.0%})' for name in worst)}. "
            "Test scores may fall short of those here.",
            [
                "Remove them from `features`, or set `split.time` or `split.group` "
                "so that validation differs in the same way."
            ],
        )
