"""Scoring, on one fold, candidates that share their work."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from stagewise.core.errors import describe
from stagewise.core.metrics import Scorer
from stagewise.core.prediction import Array, Prediction
from stagewise.core.truth import Truth
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.learning.adapters.plain import Sharing
from stagewise.learning.calibration import Calibration
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared
from stagewise.search.cache import Result


@dataclass
class Fold:
    """A fold's rows, preprocessed once, when first needed."""

    number: int
    data: Dataset
    splits: Splits
    sharing: Sharing

    @cached_property
    def fitting(self) -> Prepared:
        return Prepared(self.data, self.splits.fitting(self.number), self.sharing.recipe)

    @cached_property
    def valid(self) -> Array:
        return self.fitting.transform(self.splits.validating(self.number))

    @cached_property
    def truth(self) -> Truth:
        return self.data.truth[self.splits.validating(self.number)]

    def prepare(self) -> int:
        """Preprocess now, and return the bytes that it takes."""
        return 8 * (self.fitting.seen.size + self.valid.size)


def score_candidates(candidates: list[Values], fold: Fold, scorer: Scorer, *, detail: bool) -> list[Result]:
    """Return a result per candidate. With `detail`, it holds the predictions and the staged curve."""
    try:
        return [result for _, result in sorted(_results(candidates, fold, scorer, detail), key=lambda each: each[0])]
    except Exception as error:
        if isinstance(error, MemoryError) or "bad_alloc" in str(error) or "bad_malloc" in str(error):
            raise MemoryError from None
        if len(candidates) == 1:
            return [Result(error=describe(error))]
        return [score_candidates([candidate], fold, scorer, detail=detail)[0] for candidate in candidates]


def _results(candidates: list[Values], fold: Fold, scorer: Scorer, detail: bool) -> Iterator[tuple[int, Result]]:
    data = fold.fitting

    def curve(prediction: Prediction) -> float:
        return scorer(fold.truth, data.scale.back(prediction))

    with warnings.catch_warnings(record=True, action="always", category=ConvergenceWarning) as caught:
        assert caught is not None
        for trial in fold.sharing.run(candidates, data, fold.valid, curve if detail else None):
            train, valid = data.scale.back(trial.train), data.scale.back(trial.valid)
            scores = score_pair(scorer, (data.truth, train), (fold.truth, valid), data.classes)
            converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
            if not fold.sharing.recipe.traits.staged:
                caught.clear()
            yield trial.index, Result(*scores, converged, "", valid if detail else None, trial.curve)


def score_pair(
    scorer: Scorer, train: tuple[Truth, Prediction], valid: tuple[Truth, Prediction], classes: int
) -> tuple[float, float]:
    """Return the train and validation scores, each from its truth and its prediction."""
    truth, prediction = valid
    if not scorer.metric.calibrated or prediction.proba is not None:
        if not math.isfinite(score := scorer(truth, prediction)):
            raise ValueError(f"its {scorer.metric.title} on a fold is not a number; the fold may lack a class")
        return scorer(*train), score
    # Margins are scored as probabilities: each half of the validation rows calibrates the other.
    order = np.argsort(truth.y, kind="stable")
    halves = order[::2], order[1::2]
    total = 0.0
    for fitted, scored in (halves, halves[::-1]):
        calibration = Calibration.fit(prediction[fitted], truth[fitted], classes)
        total += scorer(truth[scored], calibration.apply(prediction[scored])) * truth.relative_weights[scored].sum()
    return scorer(train[0], Calibration.fit(prediction, truth, classes).apply(train[1])), total / len(truth)
