"""Every metric of a model on each part of the data."""

import math
from collections.abc import Sequence

import numpy as np

from stagewise.core.metrics import METRICS
from stagewise.core.prediction import REJECTED, Array, Prediction
from stagewise.dataset.folds import OutOfFold
from stagewise.dataset.schema import Target


def score_all(truth: Array, prediction: Prediction, target: Target, *, rejects: bool = False) -> dict[str, float]:
    scores = {
        name: target.scorer(name)(truth, prediction) for name, metric in METRICS.items() if metric.task == target.task
    }
    if rejects:
        answered = prediction.value != REJECTED
        right = np.count_nonzero(prediction.value == truth)
        scores |= {
            "coverage": float(answered.mean()),
            "accuracy_answered": right / answered.sum() if answered.any() else math.nan,
        }
    return scores


def score_folds(
    y: Array, prediction: Prediction, layout: OutOfFold, target: Target, *, rejects: bool
) -> dict[str, float]:
    """Return each metric's mean over the folds, as the search takes it."""
    folds = (layout.inside(fold) for fold in range(len(layout)))
    scores = [score_all(y[layout.rows[rows]], prediction[rows], target, rejects=rejects) for rows in folds]
    return {name: float(np.mean([fold[name] for fold in scores])) for name in scores[0]}


def padded(curve: Sequence[float], length: int) -> list[float]:
    """Lengthen the curve of an ensemble that stopped early: its score stays as it was."""
    return [*curve, *[curve[-1]] * (length - len(curve))]
