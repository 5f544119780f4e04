"""How far a score can be trusted: intervals, and paired comparisons, by resampling rows or whole groups."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import binomtest

from stagewise.core.errors import StagewiseError
from stagewise.core.metrics import Scorer
from stagewise.core.prediction import Array, Prediction
from stagewise.core.truth import Truth

Z = 1.959964  # 95%
MOST_ROWS = 5_000  # larger tables are resampled at this size, and the spread is scaled to theirs


@dataclass(frozen=True)
class Resampler:
    rows: int
    groups: Array | None = None

    def draws(self, count: int) -> Iterator[Array]:
        """Yield the same resamples every time, so that two models' scores on them are paired."""
        random = np.random.default_rng(0)
        if self.groups is None:
            yield from (random.integers(self.rows, size=self._drawn) for _ in range(count))
            return
        order = np.argsort(self.groups, kind="stable")
        _, starts, sizes = np.unique(self.groups[order], return_index=True, return_counts=True)
        for _ in range(count):
            picked = random.integers(len(sizes), size=self._drawn)
            ends = sizes[picked].cumsum()
            yield order[np.arange(ends[-1]) + np.repeat(starts[picked] - ends + sizes[picked], sizes[picked])]

    @cached_property
    def _units(self) -> int:
        return self.rows if self.groups is None else len(np.unique(self.groups))

    @cached_property
    def _drawn(self) -> int:
        return min(self._units, max(30, self._units * MOST_ROWS // self.rows))

    def deviations(self, scorer: Scorer, truth: Truth | Array, prediction: Prediction, count: int) -> Array:
        """Return how the score departs from its value, on each resample."""
        scores = np.full(count, np.nan)
        for number, rows in enumerate(self.draws(count)):
            with suppress(StagewiseError):  # another's scorer may refuse a resample that lacks a class
                scores[number] = scorer(truth[rows], prediction[rows])
        return (scores - scorer(truth, prediction)) * np.sqrt(self._drawn / self._units)


def interval(
    scorer: Scorer, truth: Truth | Array, prediction: Prediction, groups: Array | None = None
) -> tuple[float, float]:
    """Return a 95% interval: Wilson's for accuracy, and otherwise a percentile bootstrap."""
    score, rows = scorer(truth, prediction), len(truth)
    if scorer.metric.name == "accuracy" and groups is None and Truth.of(truth).weights is None:
        return tuple(binomtest(round(score * rows), rows).proportion_ci(method="wilson"))
    deviations = Resampler(rows, groups).deviations(scorer, truth, prediction, 1000)
    if np.isnan(deviations).all():
        return np.nan, np.nan
    low, high = score + np.nanquantile(deviations, [0.025, 0.975])
    return low, high


def paired_interval(*models: tuple[Scorer, Truth, Prediction]) -> tuple[float, float, float]:
    """Return the second model's score less the first's on the same rows, and its 95% interval."""
    first, second = (Resampler(len(truth)).deviations(scorer, truth, each, 1000) for scorer, truth, each in models)
    difference = float(np.diff([scorer(truth, each) for scorer, truth, each in models])[0])
    if np.isnan(second - first).all():
        return difference, np.nan, np.nan
    low, high = difference + np.nanquantile(second - first, [0.025, 0.975])
    return difference, low, high


@dataclass(frozen=True)
class Comparison:
    differs: bool  # from the reference
    low: float  # the 95% interval of its own score, less that score
    high: float


class PairedTest:
    """Compares models with one of them, on the same resamples of the same rows."""

    RESAMPLES = 200

    def __init__(
        self, scorer: Scorer, truth: Truth | Array, reference: Prediction, groups: Array | None = None
    ) -> None:
        self._scorer, self._truth, self._resampler = scorer, truth, Resampler(len(truth), groups)
        self._score = scorer(truth, reference)
        self._deviations = self._resampler.deviations(scorer, truth, reference, self.RESAMPLES)

    def compare(self, prediction: Prediction) -> Comparison:
        deviations = self._resampler.deviations(self._scorer, self._truth, prediction, self.RESAMPLES)
        if np.isnan(deviations - self._deviations).all():
            return Comparison(False, np.nan, np.nan)
        gap = abs(self._scorer(self._truth, prediction) - self._score)
        low, high = np.nanquantile(deviations, [0.025, 0.975])
        return Comparison(bool(gap > Z * np.nanstd(deviations - self._deviations)), low, high)


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval."""

    score: float
    low: float
    high: float

    def disagrees_with(self, other: Estimate) -> bool:
        """Whether two scores, from different rows, are further apart than their intervals allow."""
        lower, higher = sorted((self, other), key=lambda each: each.score)
        return bool(higher.score - lower.score > np.hypot(lower.high - lower.score, higher.score - higher.low))
