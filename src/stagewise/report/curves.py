"""The numbers behind the report's plots and heat maps."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from stagewise.core.prediction import REJECTED, Array, Prediction, thinned
from stagewise.dataset.schema import Target
from stagewise.report.results import Results

POINTS = 120
CURVE_ROWS, POOLED_VALUES = 50_000, 200_000
CALIBRATION_BINS = 10

Line = tuple[Array, Array]


@dataclass(frozen=True)
class Chances:
    """Predicted probabilities of an event, and whether it happened."""

    happened: Array
    chance: Array

    @classmethod
    def of(cls, truth: Array, prediction: Prediction, label: int | None) -> Chances:
        """Take one class against the rest, or with no label every class against the rest, pooled."""
        classes = prediction.probabilities().shape[1]
        some = thinned(len(truth), CURVE_ROWS if label is not None else POOLED_VALUES // classes)
        truth, proba = truth[some], prediction.probabilities()[some]
        if label is None:
            return cls((truth[:, None] == np.arange(classes)).ravel(), proba.ravel())
        return cls(truth == label, proba[:, label])

    @property
    def defined(self) -> bool:
        return bool(self.happened.any() and not self.happened.all())

    def roc(self) -> Line:
        false, true, _ = roc_curve(self.happened, self.chance)
        return _thinned(false, true)

    def precision_recall(self) -> Line:
        precision, recall, _ = precision_recall_curve(self.happened, self.chance)
        precision[-1] = precision[-2]  # at no recall it is undefined
        return _thinned(recall[::-1], precision[::-1])

    def calibration(self) -> Line:
        bins = np.minimum((self.chance * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
        counts = np.bincount(bins)
        filled = counts >= min(5, int(counts.max()))
        predicted, observed = (
            np.bincount(bins, each)[filled] / counts[filled] for each in (self.chance, self.happened)
        )
        return predicted, observed


def _thinned(across: Array, up: Array) -> Line:
    kept = np.unique(np.linspace(0, len(across) - 1, POINTS).round().astype(int))
    return across[kept], up[kept]


def confusion(truth: Array, prediction: Prediction, target: Target) -> Array:
    """Return counts by actual and predicted class, with a last column for rejected rows if there are any."""
    classes, rejected = len(target.classes), prediction.value == REJECTED
    width = classes + int(rejected.any())
    cells = truth * width + np.where(rejected, classes, prediction.value)
    return np.bincount(cells, minlength=classes * width).reshape(classes, width)


def disagreement(results: Results, names: list[str]) -> Array:
    """Return, per pair, the share of out-of-fold rows labelled differently, or the mean gap between values."""
    values = [results.models[name].out_of_fold.value[:CURVE_ROWS] for name in names]
    if results.schema.target.classes:
        return np.array([[np.mean(one != other) for other in values] for one in values])
    return np.array([[np.abs(one - other).mean() for other in values] for one in values])
