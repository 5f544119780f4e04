"""Checks of the data itself, whatever the models."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from stagewise.core.prediction import Array
from stagewise.dataset.folds import Splits
from stagewise.dataset.keys import row_hashes
from stagewise.dataset.schema import Feature
from stagewise.dataset.table import Dataset
from stagewise.evaluation import findings
from stagewise.evaluation.relevance import giveaways

SAMPLE_ROWS = 20_000
DRIFT = 0.15  # the least distance between two distributions that is worth a finding
COMMON_LEVELS = 20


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
        # What two samples of one population can differ by, in any of the columns.
        noise = np.sqrt(np.log(2000 * len(names)) / 2 * (1 / len(ours) + 1 / len(theirs)))
        compared = ((index, each) for index, each in enumerate(data.features) if each.role != "text")
        distances = ((each.name, _distance(ours[:, index], theirs[:, index], each)) for index, each in compared)
        drift = {name: distance for name, distance in distances if distance > max(DRIFT, noise)}
    twins = _twins([*data.X.T, data.y], sides)
    by_chance = twins and _twins([*map(random.permutation, data.X.T), data.y], sides)
    return Audit(
        gaps={name: float(np.isnan(column).mean()) for name, column in zip(names, data.X.T)},
        test_rows=None if test is None else len(test),
        findings=[
            *findings.giveaway(data, giveaways(data, splits.train)),
            *findings.duplicates(twins, by_chance),
            *findings.drift(drift),
        ],
    )


def _twins(columns: list[Array], sides: Array) -> float:
    """Return the share of rows with an identical row on the other side of a split."""
    seen = pd.Series(sides).groupby(row_hashes(columns), sort=False)
    return float((seen.transform("min") != seen.transform("max")).mean())


def _distance(ours: Array, theirs: Array, feature: Feature) -> float:
    """Return the largest difference between the two files in the share of rows below a value, or in a level."""
    ours, theirs = (np.nan_to_num(side, nan=-np.inf) for side in (ours, theirs))
    if feature.is_number:
        return float(ks_2samp(ours, theirs, method="asymp").statistic)
    levels, counts = np.unique(ours, return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[:COMMON_LEVELS]]
    excess = [np.mean(ours == level) - np.mean(theirs == level) for level in common]
    # A level that one training row has tells how many new levels to expect.
    new = np.mean(~np.isin(theirs, levels)) - (counts == 1).sum() / len(ours)
    return float(max(*np.abs(excess), new))
