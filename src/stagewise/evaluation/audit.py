"""Checks of the data itself, whatever the models."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagewise.core.prediction import Array
from stagewise.dataset.folds import Splits
from stagewise.dataset.keys import row_hashes
from stagewise.dataset.table import Dataset
from stagewise.evaluation import findings
from stagewise.evaluation.drift import distances
from stagewise.evaluation.relevance import giveaways

SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Audit:
    gaps: dict[str, float]  # by feature, the share of labelled rows
    test_rows: int | None
    findings: list[findings.Finding]


def audit_data(data: Dataset, splits: Splits, test: Array | None) -> Audit:
    names = [feature.name for feature in data.features]
    sides = np.full(len(data.y), -2)
    sides[splits.train] = splits.assignments[0]
    random = np.random.default_rng(0)
    drift = {}
    if test is not None:
        ours, theirs = (X[:: max(1, len(X) // SAMPLE_ROWS)] for X in (data.X, test))
        drift = distances(ours, theirs, data.features)
    twins, by_chance = _twins([*data.X.T, data.y], sides), 0.0
    if twins:
        # Rows may match because the features take few values. Shuffled columns show that, and so do rows that match
        # in every feature and differ in the target, which copies cannot.
        by_chance = max(_twins([*map(random.permutation, data.X.T), data.y], sides), _twins(list(data.X.T), data.y))
    return Audit(
        gaps={name: float(np.isnan(column).mean()) for name, column in zip(names, data.X.T)},
        test_rows=None if test is None else len(test),
        findings=[
            *findings.giveaway(data, giveaways(data, splits.train)),
            *findings.duplicates(twins, by_chance, related=splits.by_time or splits.groups is not None),
            *findings.drift(data, drift),
        ],
    )


def _twins(columns: list[Array], sides: Array) -> float:
    """Return the share of rows with an identical row on another side: of a split, or of the target."""
    seen = pd.Series(sides).groupby(row_hashes(columns), sort=False)
    return float((seen.transform("min") != seen.transform("max")).mean())
