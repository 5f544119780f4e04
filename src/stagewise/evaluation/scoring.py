"""Every metric of a model on each part of the data."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stagewise.core.metrics import Scorer, shown_with
from stagewise.core.prediction import REJECTED, Prediction
from stagewise.core.truth import Truth
from stagewise.dataset.folds import OutOfFold
from stagewise.dataset.schema import Target


def all_scorers(target: Target, metric: str) -> list[Scorer]:
    chosen = target.scorer(metric)
    return [replace(chosen, metric=each) for each in shown_with(chosen.metric)]


def score_all(
    truth: Truth, prediction: Prediction, scorers: Sequence[Scorer], *, rejects: bool = False
) -> dict[str, float]:
    scores = {scorer.metric.name: scorer(truth, prediction) for scorer in scorers}
    if rejects:
        answered = prediction.value != REJECTED
        coverage = truth.mean(answered)
        scores |= {
            "coverage": coverage,
            "accuracy_answered": truth.mean(prediction.value == truth.y) / coverage if coverage else math.nan,
        }
    return scores


def score_folds(
    y: Truth, prediction: Prediction, layout: OutOfFold, scorers: Sequence[Scorer], *, rejects: bool
) -> dict[str, float]:
    """Return each metric's mean over the folds, as the search takes it."""
    folds = (layout.inside(fold) for fold in range(len(layout)))
    scores = [score_all(y[layout.rows[rows]], prediction[rows], scorers, rejects=rejects) for rows in folds]
    return {name: float(np.mean([fold[name] for fold in scores])) for name in scores[0]}


def padded(curve: Sequence[float], length: int) -> list[float]:
    """Lengthen the curve of an ensemble that stopped early: its score stays as it was."""
    return [*curve, *[curve[-1]] * (length - len(curve))]
