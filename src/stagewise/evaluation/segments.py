"""Segments of rows, each named by one feature, in which a model's error is clearly higher."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from stagewise.core.prediction import Array
from stagewise.dataset.schema import Feature

BINS = 5
LEAST_ROWS = 20
LEAST_RATIO = 1.25  # of a segment's mean error to that of the other rows
FALSE_ALARM = 0.05  # the chance of naming any segment, if errors have nothing to do with the features


@dataclass(frozen=True)
class Segment:
    feature: Feature
    span: tuple[float, float] | None  # its least and greatest value or level; none for the rows with a gap
    rows: int
    error: float
    elsewhere: float
    z: float


def weak_segments(X: Array, features: list[Feature], errors: Array) -> list[Segment]:
    """Return each column's clearest segment, the clearest first. The test allows for how many were tried."""
    tried = [segment for column, feature in zip(X.T, features) for segment in _segments(column, feature, errors)]
    least = -ndtri(FALSE_ALARM / max(len(tried), 1))
    by_column: dict[str, Segment] = {}
    for segment in sorted(tried, key=lambda each: -each.z):
        if segment.z > least and segment.error > LEAST_RATIO * segment.elsewhere:
            by_column.setdefault(segment.feature.source, segment)
    return list(by_column.values())


def _segments(column: Array, feature: Feature, errors: Array) -> Iterator[Segment]:
    gaps = np.isnan(column)
    values, cells = np.unique(column[~gaps], return_inverse=True)
    bins = np.arange(len(values))
    if feature.is_number and len(values) > 2 * BINS:
        counts = np.bincount(cells)
        bins = (counts.cumsum() - counts) * BINS // counts.sum()
    numbers = np.zeros(len(column), int)  # of each row's segment; 0 is the gaps
    numbers[~gaps] = bins[cells] + 1
    sizes, sums, squares = (np.bincount(numbers, each) for each in (None, errors, errors**2))
    total, variance = errors.sum(), errors.var()
    for number in np.flatnonzero((sizes >= LEAST_ROWS) & (sizes <= len(errors) - LEAST_ROWS) & (variance > 0)):
        size, others = sizes[number], len(errors) - sizes[number]
        inside, outside = sums[number] / size, (total - sums[number]) / others
        # Its own variance, where that is larger, keeps one wild row from condemning a segment.
        noise = np.sqrt(max(variance, squares[number] / size - inside**2) / size + variance / others)
        held = values[bins == number - 1]
        span = (held[0], held[-1]) if number else None
        yield Segment(feature, span, int(size), inside, outside, (inside - outside) / noise)
