"""Finding the pairs of columns that explain what a small booster leaves unexplained."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import lightgbm
import numpy as np

from stagewise.core.prediction import Array
from stagewise.core.shared import shared
from stagewise.learning.transforms import OPERATIONS, arithmetic

ROWS = 6_000  # that are screened on
CELLS = 4_000_000  # candidates times rows
MOST_COLUMNS = 300  # that the booster sees
MOST_OUTPUTS = 4  # the most frequent classes, each against the rest
BINS = 12
SHORTLIST = 300
BLOCK = 100  # candidates that are held at one time
SHRINKAGE = 0.5  # of a chosen pair's fit to the residuals
LEAST_MERIT = 2.0  # in standard deviations beyond chance


@dataclass(frozen=True)
class Screen:
    """Some rows, with the gradients and Hessians of a small booster's loss on them, a row per output."""

    X: Array
    gradients: Array
    hessians: Array
    importances: Array

    @classmethod
    @shared
    def fit(cls, X: Array, y: Array, *, classify: bool, seed: int) -> Screen:
        rows = np.random.default_rng(seed).permutation(len(y))[:ROWS]
        X, y = X[rows], y[rows]
        options: dict[str, Any] = {
            "objective": "binary" if classify else "regression",
            "num_leaves": 6,
            "learning_rate": 0.2,
            "max_bin": 63,
            "feature_fraction": min(0.7, MOST_COLUMNS / X.shape[1]),
            "min_data_in_leaf": 10,
            "lambda_l2": 1,
        } | {"seed": seed, "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}
        classes = np.argsort(-np.bincount(y), kind="stable") if classify else np.empty(0)
        outputs = [y == each for each in classes[: MOST_OUTPUTS if len(classes) > 2 else 1]] or [y]
        gradients, hessians, importances = [], [], np.zeros(X.shape[1])
        for wanted in outputs:
            booster = lightgbm.train(options, lightgbm.Dataset(X, wanted.astype(float)), 30)
            fitted = np.asarray(booster.predict(X, num_threads=1))
            spread = (wanted - fitted).std() or 1.0
            gradients.append(wanted - fitted if classify else (wanted - fitted) / spread)
            hessians.append(fitted * (1 - fitted) if classify else np.ones(len(y)))
            importances += booster.feature_importance("gain")
        return cls(X, np.array(gradients), np.array(hessians), importances)

    def arithmetic_pairs(self, columns: list[int], count: int) -> Array:
        """Return up to `count` rows of an operation's number and two indices into `columns`."""
        varied = [index for index, column in enumerate(columns) if len(np.unique(self.X[:, column])) > 2]
        candidates = np.array(
            [(way, a, b) for a, b in self._pairs(columns, varied, len(OPERATIONS)) for way in range(len(OPERATIONS))]
        )
        X = np.asfortranarray(self.X[:, columns])
        return self._choose(candidates, lambda some: _quantile_bins(arithmetic(X, some).T), count)

    def category_pairs(self, columns: list[int], count: int) -> Array:
        """Return up to `count` rows of two indices into `columns`."""
        codes = np.array([np.unique(self.X[:, column], return_inverse=True)[1] for column in columns])

        def bins(some: Array) -> Array:
            crossed = (codes[a] * len(self.X) + codes[b] for a, b in some)
            return np.array([np.unique(each, return_inverse=True)[1] for each in crossed])

        return self._choose(np.array(self._pairs(columns, list(range(len(columns))), 4)), bins, count)

    def _pairs(self, columns: list[int], indices: list[int], cost: int) -> list[tuple[int, int]]:
        """Return each two of as many of the most important columns as there is time for."""
        most = math.isqrt(2 * CELLS // (cost * max(len(self.X), 1_000)))
        return list(combinations(sorted(indices, key=lambda index: -self.importances[columns[index]])[:most], 2))

    def _choose(self, candidates: Array, bins_of: Callable[[Array], Array], count: int) -> Array:
        """Take the best candidate, remove some of what it explains, and repeat. So no two say the same."""
        if not len(candidates):
            return candidates
        gradients = self.gradients.copy()
        blocks = (bins_of(candidates[start : start + BLOCK]) for start in range(0, len(candidates), BLOCK))
        merits = np.array([_fit_bins(bins, gradients, self.hessians)[0] for block in blocks for bins in block])
        shortlist = np.argsort(-merits, kind="stable")[:SHORTLIST].tolist()
        queue = [(-float(merits[index]), index, bins) for index, bins in zip(shortlist, bins_of(candidates[shortlist]))]
        chosen: list[int] = []
        while queue and len(chosen) < count:
            _, index, bins = heapq.heappop(queue)
            merit, steps = _fit_bins(bins, gradients, self.hessians)
            if merit < LEAST_MERIT:
                continue
            if queue and merit < -queue[0][0]:
                heapq.heappush(queue, (-merit, index, bins))
            else:
                chosen.append(index)
                gradients -= SHRINKAGE * self.hessians * steps[:, bins]
        return candidates[chosen]


def _quantile_bins(values: Array) -> Array:
    """Return each value's bin within its row. Gaps fall in the last, and a value that many share gets its own."""
    values = np.nan_to_num(values.astype(np.float32, order="C"), nan=np.inf)
    sample = np.sort(values[:, :500], axis=1)
    edges = sample[:, np.arange(1, BINS) * sample.shape[1] // BINS]
    bins = np.zeros(values.shape, np.uint8)
    for edge in edges.T:
        bins += values > edge[:, None]
        bins += values >= edge[:, None]
    return bins


def _fit_bins(bins: Array, gradients: Array, hessians: Array) -> tuple[float, Array]:
    """Return how far a Newton step per bin gains beyond chance, in standard deviations, and those steps."""
    bins = bins.astype(np.intp)
    pulls, masses = (np.array([np.bincount(bins, each) for each in part]) for part in (gradients, hessians))
    steps, shares = pulls / (masses + 1), masses / (masses + 1)
    return float(((pulls * steps).sum() - shares.sum()) / math.sqrt(2 * (shares**2).sum() + 1e-9)), steps
