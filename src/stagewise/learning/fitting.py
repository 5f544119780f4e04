"""Fitting the chosen candidate: once to score it on the holdout, and once more, on every labelled row, to use it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from stagewise.core.metrics import Scorer
from stagewise.core.prediction import Array, Prediction, average, concatenate
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.dataset.words import Bags
from stagewise.learning.adapters.plain import Adapter, adapter_for
from stagewise.learning.adapters.staged import Reader, StagedAdapter
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared
from stagewise.learning.preprocess import Preprocessor, TargetScale, batches


@dataclass(frozen=True)
class Fit:
    preprocessor: Preprocessor
    estimator: Any
    scale: TargetScale


@dataclass(frozen=True)
class Learner:
    """One fit, or the mean of one per fold or seed."""

    adapter: Adapter
    fits: list[Fit]

    def predict(self, X: Array, bags: Bags) -> Prediction:
        parts = (X[batch] for batch in batches(*X.shape))
        return concatenate([average([self._predict(fit, part, bags) for fit in self.fits]) for part in parts])

    def _predict(self, fit: Fit, X: Array, bags: Bags) -> Prediction:
        return fit.scale.back(self.adapter.predict(fit.estimator, fit.preprocessor.transform(X, bags)))


def fit_final(
    adapter: Adapter, candidate: Values, data: Dataset, splits: Splits, final: str, stretch: float = 1, seeds: int = 1
) -> Learner:
    everything = np.arange(len(data.y))
    row_sets = [everything]
    if final == "fold_average":
        row_sets = [np.setdiff1d(everything, splits.validating(fold)) for fold in range(splits.per_repeat)]
    if stretch != 1 and isinstance(adapter, StagedAdapter):
        candidate = adapter.stretched(candidate, stretch)
    fits = []
    for number, rows in product(range(seeds), row_sets):
        seeded = adapter_for(replace(adapter.recipe, seed=(adapter.recipe.seed + number) % 2**32), adapter.target)
        prepared, estimator = Prepared(data, rows, seeded.recipe), seeded.build(candidate)
        prepared.check_plain_form()
        seeded.fit(estimator, prepared)
        fits.append(Fit(prepared.preprocessor, estimator, prepared.scale))
    return Learner(adapter, fits)


@dataclass(frozen=True)
class HoldoutFit:
    """The chosen candidate fitted on the training part."""

    learner: Learner
    predictions: dict[str, Prediction]
    curves: dict[str, list[float]] = field(default_factory=dict)
    planned: int | None = None  # stages asked for
    out_of_bag: tuple[Array, Prediction] | None = None


def fit_for_holdout(adapter: Adapter, candidate: Values, data: Dataset, splits: Splits, scorer: Scorer) -> HoldoutFit:
    prepared, estimator = Prepared(data, splits.train, adapter.recipe), adapter.build(candidate)
    learner = Learner(adapter, [Fit(prepared.preprocessor, estimator, prepared.scale)])
    parts = {name: rows for name, rows in (("train", splits.train), ("holdout", splits.holdout)) if len(rows)}
    if not isinstance(adapter, StagedAdapter) or not adapter.has_stages(adapter.recipe.fixed | candidate):
        adapter.fit(estimator, prepared)
        return HoldoutFit(learner, {name: learner.predict(data.X[rows], data.bags) for name, rows in parts.items()})

    curves: dict[str, list[float]] = {name: [] for name in parts}
    truths = {name: data.truth[rows] for name, rows in parts.items()}
    predictions: dict[str, Prediction] = {}

    def visit(readers: Sequence[Reader]) -> None:
        for name, read in zip(parts, readers):
            predictions[name] = prepared.scale.back(read())
            curves[name].append(scorer(truths[name], predictions[name]))

    watched = [prepared.seen if rows is prepared.rows else prepared.transform(rows) for rows in parts.values()]
    adapter.watch(estimator, prepared, watched, visit)
    missed = adapter.out_of_bag(estimator, prepared)
    out_of_bag = missed and (prepared.rows[missed[0]], prepared.scale.back(missed[1]))
    return HoldoutFit(learner, predictions, curves, adapter.length(candidate), out_of_bag)
