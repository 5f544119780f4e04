"""The plane through two features on which each model's decision regions are drawn."""

import math

import numpy as np
from pydantic import BaseModel

from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.prediction import Array
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.dataset.words import LENGTHS
from stagewise.evaluation.relevance import importances

SAMPLE_ROWS = 20_000
EXACT_SIDE, SLICE_SIDE = 60, 36  # cells along a side, if there are just two features and if there are more
MOST_VALUES = 2_000_000  # in the rows of a plane, so that a wide table gets a coarser one


class Plane(BaseModel, frozen=True):
    axes: list[int]  # two features
    spans: list[tuple[float, float]]
    side: int
    typical: list[float | None]  # the value at which each feature is held

    def rows(self) -> Array:
        """Return a row for the middle of each cell, from the bottom left, line by line."""
        rows = np.tile(np.array(self.typical, dtype=float), (self.side**2, 1))
        steps = (np.arange(self.side) + 0.5) / self.side
        across, up = np.meshgrid(*(low + steps * (high - low) for low, high in self.spans))
        rows[:, self.axes] = np.column_stack([across.ravel(), up.ravel()])
        return rows


def plan_plane(data: Dataset, splits: Splits, regions: list[str] | None) -> Plane | None:
    """Return the plane through the named features, or else the two most telling numbers, if there are two."""
    order = np.argsort(-importances(data, splits.train), kind="stable").tolist()
    known = [column[~np.isnan(column)] for column in data.X[data.sample(splits.train, SAMPLE_ROWS, seed=0)].T]
    numbers = {
        data.features[index].name: index
        for index in sorted(order, key=lambda index: data.features[index].part in LENGTHS)
        if data.features[index].is_number and len(known[index]) and np.ptp(known[index]) > 0
    }
    for name in regions or ():
        if name not in numbers:
            raise StagewiseError(
                f"params.yaml: report.regions: {name!r} is not a number feature that varies. {suggest(name, numbers)}"
            )
    axes = [numbers[name] for name in regions] if regions else sorted(list(numbers.values())[:2])
    if len(set(axes)) < 2:
        return None
    exact = len(data.features) == 2
    return Plane(
        axes=axes,
        spans=[_span(known[index], tail=0 if exact else 0.01) for index in axes],
        side=EXACT_SIDE if exact else min(SLICE_SIDE, math.isqrt(MOST_VALUES // len(data.features))),
        typical=[_typical(values, feature.is_number) for values, feature in zip(known, data.features)],
    )


def _span(values: Array, tail: float) -> tuple[float, float]:
    low, high = np.quantile(values, [tail, 1 - tail])
    if low == high:
        low, high = values.min(), values.max()
    return low - 0.04 * (high - low), high + 0.04 * (high - low)


def _typical(values: Array, is_number: bool) -> float | None:
    """Return the median of a number, or the most frequent value of a category or text."""
    if not len(values):
        return None
    return float(np.median(values) if is_number else np.bincount(values.astype(int)).argmax())
