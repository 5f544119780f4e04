"""Fitting the chosen candidate: once to judge it, and once more, on every labelled row, to use it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stagewise.learning.dataset import Dataset
from stagewise.learning.estimators import Values
from stagewise.learning.preprocess import Prepared, Preprocessor, TargetScale
from stagewise.learning.splits import Splits
from stagewise.learning.sweeps.plain import Sweep
from stagewise.learning.sweeps.staged import Reader, StagedSweep
from stagewise.metrics import Scorer
from stagewise.prediction import Array, Prediction, average, concatenate
from stagewise.reading.words import Bags

BATCH_ROWS = 65_536


@dataclass(frozen=True)
class Fit:
    preprocessor: Preprocessor
    estimator: Any
    scale: TargetScale


@dataclass(frozen=True)
class Learner:
    """One fit, or one per fold."""

    sweep: Sweep
    fits: list[Fit]

    def predict(self, X: Array, bags: Bags) -> Prediction:
        batches = (X[start : start + BATCH_ROWS] for start in range(0, len(X), BATCH_ROWS))
        return concatenate([average([self._predict(fit, batch, bags) for fit in self.fits]) for batch in batches])

    def _predict(self, fit: Fit, X: Array, bags: Bags) -> Prediction:
        return fit.scale.back(self.sweep.predict(fit.estimator, fit.preprocessor.transform(X, bags)))


def fit_final(sweep: Sweep, candidate: Values, data: Dataset, splits: Splits, final: str) -> Learner:
    everything = np.arange(len(data.y))
    row_sets = [everything]
    if final == "fold_average":
        row_sets = [np.setdiff1d(everything, splits.validating(fold)) for fold in range(splits.per_repeat)]
    fits = []
    for rows in row_sets:
        prepared, estimator = Prepared(data, rows, sweep.recipe), sweep.build(candidate)
        sweep.fit(estimator, prepared)
        fits.append(Fit(prepared.preprocessor, estimator, prepared.scale))
    return Learner(sweep, fits)


@dataclass(frozen=True)
class Judged:
    """The chosen candidate fitted on the training part."""

    learner: Learner
    predictions: dict[str, Prediction]
    curves: dict[str, list[float]] = field(default_factory=dict)
    planned: int | None = None  # stages asked for
    out_of_bag: tuple[Array, Prediction] | None = None


def fit_judged(sweep: Sweep, candidate: Values, data: Dataset, splits: Splits, scorer: Scorer) -> Judged:
    prepared, estimator = Prepared(data, splits.train, sweep.recipe), sweep.build(candidate)
    learner = Learner(sweep, [Fit(prepared.preprocessor, estimator, prepared.scale)])
    parts = {name: rows for name, rows in (("train", splits.train), ("holdout", splits.holdout)) if len(rows)}
    if not isinstance(sweep, StagedSweep) or not sweep.has_stages(sweep.recipe.fixed | candidate):
        sweep.fit(estimator, prepared)
        return Judged(learner, {name: learner.predict(data.X[rows], data.bags) for name, rows in parts.items()})

    curves: dict[str, list[float]] = {name: [] for name in parts}
    truths = {name: data.y[rows] for name, rows in parts.items()}
    predictions: dict[str, Prediction] = {}

    def visit(readers: Sequence[Reader]) -> None:
        for name, read in zip(parts, readers):
            predictions[name] = prepared.scale.back(read())
            curves[name].append(scorer(truths[name], predictions[name]))

    watched = [prepared.seen if rows is prepared.rows else prepared.transform(data.X[rows]) for rows in parts.values()]
    sweep.watch(estimator, prepared, watched, visit)
    missed = sweep.out_of_bag(estimator, prepared)
    out_of_bag = missed and (prepared.rows[missed[0]], prepared.scale.back(missed[1]))
    return Judged(learner, predictions, curves, sweep.length(candidate), out_of_bag)
