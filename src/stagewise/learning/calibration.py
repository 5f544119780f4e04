"""Turning margins into probabilities, and probabilities into decisions, from out-of-fold predictions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from stagewise.core.metrics import Scorer
from stagewise.core.prediction import Array, Prediction, concatenate
from stagewise.core.truth import Truth
from stagewise.dataset.folds import OutOfFold

THRESHOLDS = 200


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on the margins: a row of slopes and an intercept per class."""

    slopes: list[list[float]]
    intercepts: list[float]

    @classmethod
    def fit(cls, prediction: Prediction, truth: Truth | Array, classes: int) -> Calibration:
        truth = Truth.of(truth)
        margins = _margins(prediction)
        centre, spread = margins.mean(axis=0), margins.std(axis=0) + 1e-12
        # A light, neutral row per class keeps every class in the model, however rare.
        X = np.vstack([(margins - centre) / spread, np.zeros((classes, margins.shape[1]))])
        weights = np.r_[truth.relative_weights, np.full(classes, 0.1)]
        model = LogisticRegression(C=10, max_iter=300).fit(X, np.r_[truth.y, np.arange(classes)], weights)
        slopes = model.coef_ / spread
        intercepts = model.intercept_ - slopes @ centre
        if classes == 2:
            slopes, intercepts = np.vstack([0 * slopes, slopes]), np.r_[0, intercepts]
        return cls(slopes.tolist(), intercepts.tolist())

    def apply(self, prediction: Prediction) -> Prediction:
        return replace(
            prediction,
            proba=softmax(_margins(prediction) @ np.array(self.slopes).T + self.intercepts, axis=1),
        )


def _margins(prediction: Prediction) -> Array:
    assert prediction.margin is not None
    return prediction.margin.reshape(len(prediction), -1)


@dataclass(frozen=True)
class Postprocessing:
    """What is done to a model's raw prediction before anyone sees it."""

    calibration: Calibration | None = None
    threshold: float | None = None  # on the probability of the positive class
    positive: int | None = None

    @classmethod
    def fit(cls, raw: Prediction, truth: Truth, classes: int, tune: Scorer | None) -> Postprocessing:
        finish = cls(Calibration.fit(raw, truth, classes) if classes and raw.proba is None else None)
        if tune is None:
            return finish
        calibrated = finish.apply(raw)
        chances = np.unique(calibrated.probabilities()[:, tune.positive].astype(float))
        between = (chances[1:] + chances[:-1]) / 2
        options = [0.5, *between[:: max(1, len(between) // THRESHOLDS)].tolist()]

        def merit(threshold: float) -> tuple[float, float]:
            return tune(truth, cls(None, threshold, tune.positive).apply(calibrated)), -abs(threshold - 0.5)

        return cls(finish.calibration, max(options, key=merit), tune.positive)

    def apply(self, prediction: Prediction) -> Prediction:
        if self.calibration:
            prediction = self.calibration.apply(prediction)
        if self.threshold is None or self.positive is None:
            return prediction
        is_positive = prediction.probabilities()[:, self.positive].astype(float) > self.threshold
        return replace(prediction, value=np.where(is_positive, self.positive, 1 - self.positive))


def cross_postprocess(
    raw: Prediction, truth: Truth, layout: OutOfFold, classes: int, tune: Scorer | None
) -> tuple[Postprocessing, Prediction]:
    """Return the finish for new rows, and each fold's predictions finished by what the other folds say."""
    finish = Postprocessing.fit(raw, truth, classes, tune)
    if finish == Postprocessing():
        return finish, raw
    parts = []
    for fold in range(len(layout)):
        others = layout.outside(fold)
        parts.append(Postprocessing.fit(raw[others], truth[others], classes, tune).apply(raw[layout.inside(fold)]))
    return finish, concatenate(parts)
