"""Whether other rows are distributed as the training rows were, column by column."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array
from stagewise.dataset.parts import CALENDAR
from stagewise.dataset.schema import Feature

DRIFT = 0.15  # the least distance between two distributions that is worth a word
FAR_SHARE = 0.05  # the least share of rows, far outside the training range, that is
COMMON_LEVELS = 20
PROFILE_ROWS = 1_000


def distances(ours: Array, theirs: Array, features: list[Feature]) -> dict[str, float]:
    """Return the distance of each feature that differs by more than sampling explains."""
    # What two samples of one population can differ by, in any of the columns.
    least = max(DRIFT, np.sqrt(np.log(2000 * len(features)) / 2 * (1 / len(ours) + 1 / len(theirs))))
    if least >= 1:
        return {}
    compared = (each for each in zip(ours.T, theirs.T, features) if each[2].role != "text")
    return {feature.name: gap for one, other, feature in compared if (gap := _distance(one, other, feature)) > least}


@dataclass(frozen=True)
class Profile:
    """A sample of each training column. Each is sorted, so that no row can be put together again."""

    features: list[Feature]
    sample: Array

    @classmethod
    def of(cls, X: Array, features: list[Feature]) -> Profile:
        return cls(features, np.sort(X[np.random.default_rng(0).permutation(len(X))[:PROFILE_ROWS]], axis=0))

    def moved(self, X: Array) -> Iterator[str]:
        """Yield each column that has moved in these rows, and how. That dates move on is no news."""
        distant = distances(self.sample, X, self.features)
        low, high = np.fmin.reduce(self.sample), np.fmax.reduce(self.sample)
        reach = np.where(high > low, 3 * (high - low), np.inf)
        far = ((low - reach > X) | (high + reach < X)).mean(axis=0)
        named = set()
        for index, feature in enumerate(self.features):
            is_far = feature.is_number and far[index] > FAR_SHARE
            differs = feature.source not in named and (is_far or feature.name in distant)
            if differs and (how := _how(self.sample[:, index], X[:, index], feature)):
                named.add(feature.source)
                yield f"{feature.source if feature.part in CALENDAR else feature.name} ({how})"


def _how(ours: Array, theirs: Array, feature: Feature) -> str | None:
    was, now = np.isnan(ours).mean(), np.isnan(theirs).mean()
    if abs(now - was) > DRIFT or max(was, now) == 1:
        return f"blank in {now:.0%} of rows, against {was:.0%} in training"
    if feature.part in CALENDAR:
        return None
    if feature.is_number:
        return f"mean {np.nanmean(theirs):,.4g}, against {np.nanmean(ours):,.4g}"
    labels = [*feature.levels, "a new level"]
    shares = [
        np.bincount(each[~np.isnan(each)].astype(int), minlength=len(labels)) / len(each) for each in (ours, theirs)
    ]
    level = np.abs(shares[1] - shares[0]).argmax()
    return f"{labels[level][:40]} in {shares[1][level]:.0%} of rows, against {shares[0][level]:.0%}"


def _distance(ours: Array, theirs: Array, feature: Feature) -> float:
    """Return the largest difference between the two files in the share of rows below a value, or in a level."""
    ours, theirs = (np.nan_to_num(side, nan=-np.inf) for side in (ours, theirs))
    if feature.is_number:
        # Kolmogorov and Smirnov's statistic. SciPy's own spends ten times as long on its p-value.
        values = np.r_[ours, theirs]
        below = [np.sort(side).searchsorted(values, "right") / len(side) for side in (ours, theirs)]
        return float(np.abs(below[0] - below[1]).max())
    levels, counts = np.unique(ours, return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[:COMMON_LEVELS]]
    excess = [np.mean(ours == level) - np.mean(theirs == level) for level in common]
    # A level that one training row has tells how many new levels to expect.
    new = np.mean(~np.isin(theirs, levels)) - (counts == 1).sum() / len(ours)
    return float(max(*np.abs(excess), new))
