"""Partial dependence: the mean prediction when one feature is set to each of several values in every row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array
from stagewise.dataset.schema import Feature
from stagewise.evaluation.black_box import BlackBox
from stagewise.evaluation.importance import movements

POINTS = 7  # of a number at even quantiles, and as many at even steps
LEVELS = 25  # of a category or text
LEAST_ROWS, MOST_ROWS = 8, 40  # averaged at each point
POINT_VALUES = 20_000  # in those rows


@dataclass(frozen=True)
class Effect:
    feature: str
    rows: list[int]  # of the sample; each lent its value as one point
    values: list[float]
    outputs: list[list[float]]  # by point and output


def effects(box: BlackBox, X: Array, columns: Sequence[str]) -> list[Effect]:
    """Return the effect of each column that varies in the sample `X`. Of several parts, the strongest is shown."""
    features = [_strongest(box, X, box.columns[name]) for name in columns]
    points = {index: _points(X[:, index], box.schema.features[index]) for index in features}
    points = {index: rows for index, rows in points.items() if len(rows) > 1}
    if not points:
        return []
    count = min(max(POINT_VALUES // X.shape[1], LEAST_ROWS), MOST_ROWS)
    averaged = X[np.random.default_rng(0).permutation(len(X))[:count]]

    def blocks() -> Iterator[Array]:
        for index, rows in points.items():
            for value in X[rows, index]:
                block = averaged.copy()
                block[:, index] = value
                yield block

    means = box.outputs_of_each(blocks()).mean(axis=1)
    parts = np.split(means, np.cumsum([len(rows) for rows in points.values()])[:-1])
    return [
        Effect(box.schema.features[index].name, rows.tolist(), X[rows, index].tolist(), outputs.tolist())
        for (index, rows), outputs in zip(points.items(), parts)
    ]


def _strongest(box: BlackBox, X: Array, features: list[int]) -> int:
    if len(features) == 1:
        return features[0]
    return features[movements(box, X, [[index] for index in features]).argmax()]


def _points(column: Array, feature: Feature) -> Array:
    """Return rows that hold values along a number's range, or the most frequent levels or texts."""
    known = np.flatnonzero(~np.isnan(column))
    values, first, counts = np.unique(column[known], return_index=True, return_counts=True)
    if not feature.is_number:
        return known[first[np.argsort(-counts, kind="stable")[:LEVELS]]]
    if len(values) <= 2 * POINTS:
        return known[first]
    quantiles = np.quantile(column[known], np.linspace(0.02, 0.98, POINTS), method="nearest")
    steps = np.linspace(quantiles[0], quantiles[-1], POINTS)
    return known[first[np.unique(values.searchsorted(np.r_[quantiles, steps]))]]
