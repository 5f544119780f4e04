"""Columns as a network takes them: each number as a ramp per quantile bin, which lets it learn any shape."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stagewise.core.prediction import Array, thinned

REACH = 3  # a number is squeezed to within this many interquartile ranges of its median
SAMPLE_ROWS = 20_000
CENTRING_ROWS = 1_000


@dataclass(frozen=True)
class Encoding:
    """Saved models store these fields. Constant columns are left out."""

    flags: Array  # the columns with two values
    flag_means: Array
    flag_ranges: Array
    numbers: Array  # the columns with more
    medians: Array
    spreads: Array
    starts: Array  # of each number's bins; infinite where it has fewer
    widths: Array
    ramp_means: Array

    @classmethod
    def fit(cls, X: Array, bins: int) -> Encoding:
        X = X[thinned(len(X), SAMPLE_ROWS)]
        counts = np.array([len(np.unique(column)) for column in X.T])
        flags, numbers = np.flatnonzero(counts == 2), np.flatnonzero(counts > 2)
        low, medians, high = np.quantile(X, [0.25, 0.5, 0.75], axis=0)[:, numbers]
        ranges = np.ptp(X, axis=0)
        starts, widths = np.full((len(numbers), bins), np.inf), np.ones((len(numbers), bins))
        ramp_means = np.zeros((len(numbers), bins))
        for row, column in enumerate(X.T[numbers]):
            edges = _edges(column, bins)
            used = slice(len(edges) - 1)
            starts[row, used], widths[row, used] = edges[:-1], np.diff(edges)
            some = column[thinned(len(column), CENTRING_ROWS), None]
            ramp_means[row] = np.clip((some - starts[row]) / widths[row], 0, 1).mean(axis=0)
        spreads = np.where(high > low, high - low, ranges[numbers] / 2)
        return cls(
            flags, X[:, flags].mean(axis=0), ranges[flags], numbers, medians, spreads, starts, widths, ramp_means
        )

    def apply(self, X: Array, dtype: Any) -> tuple[Array, Array]:
        """Return each number's squeezed value and ramps, with the rows on the last axis; and the flags."""
        numbers = X.T[self.numbers]
        scaled = np.clip((numbers - self.medians[:, None]) / self.spreads[:, None], -1e6, 1e6)
        ramps = numbers[:, None] - self.starts[..., None]
        ramps *= 1 / self.widths[..., None]
        np.clip(ramps, 0, 1, out=ramps)
        ramps -= self.ramp_means[..., None]
        squeezed = scaled / np.sqrt(1 + (scaled / REACH) ** 2)
        flags = np.clip((X[:, self.flags] - self.flag_means) / self.flag_ranges, -REACH, REACH)
        return np.concatenate([squeezed[:, None], ramps], axis=1, dtype=dtype), flags.astype(dtype)


def _edges(column: Array, bins: int) -> Array:
    values = np.unique(column)
    if len(values) <= bins + 1:
        return values
    edges = np.unique(np.quantile(column, np.linspace(0, 1, bins + 1), method="nearest"))
    if len(edges) > bins // 2:
        return edges
    # Most rows share a few values, so the other bins are spread over the rest.
    return np.union1d(edges, np.quantile(values, np.linspace(0, 1, bins + 1 - len(edges)), method="nearest"))
