"""The metrics. They equal scikit-learn's, without its checks, which cost more than scoring a small fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array, Prediction
from stagewise.core.tasks import Task


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    task: Task
    # Called with the truth, the prediction and, for a binary target, the positive class.
    score: Callable[[Array, Prediction, int | None], float]
    loss: bool = False
    probabilistic: bool = False

    @property
    def sign(self) -> int:
        """Multiply a score by this to make higher better."""
        return -1 if self.loss else 1


@dataclass(frozen=True)
class Scorer:
    """A metric for one target."""

    metric: Metric
    positive: int | None

    def __call__(self, truth: Array, prediction: Prediction) -> float:
        return float(self.metric.score(truth, prediction, self.positive))


@dataclass(frozen=True)
class ClassCounts:
    """Rows per class. A rejected row counts against its true class and for none."""

    right: Array
    actual: Array
    predicted: Array

    @classmethod
    def of(cls, truth: Array, labels: Array, classes: int = 2) -> "ClassCounts":
        size = max(classes, truth.max() + 1, labels.max() + 1)
        return cls(*(np.bincount(v, minlength=size) for v in (truth[truth == labels], truth, labels[labels >= 0])))

    @property
    def precision(self) -> Array:
        return self.right / np.maximum(self.predicted, 1)

    @property
    def recall(self) -> Array:
        return self.right / np.maximum(self.actual, 1)

    @property
    def f1(self) -> Array:
        return 2 * self.right / np.maximum(self.actual + self.predicted, 1)


def _per_class(measure: str) -> Callable[[Array, Prediction, int | None], float]:
    def score(truth: Array, prediction: Prediction, positive: int | None) -> float:
        counts = ClassCounts.of(truth, prediction.value)
        values = getattr(counts, measure)
        return values[counts.actual + counts.predicted > 0].mean() if positive is None else values[positive]

    return score


def _accuracy(truth: Array, prediction: Prediction, _: int | None) -> float:
    return int(np.count_nonzero(truth == prediction.value)) / len(truth)


def _balanced_accuracy(truth: Array, prediction: Prediction, _: int | None) -> float:
    counts = ClassCounts.of(truth, prediction.value)
    return counts.recall[counts.actual > 0].mean()


def area_under_roc(is_positive: Array, score: Array) -> float:
    """Return the chance that a positive row outscores a negative one; ties count half."""
    positives, negatives = np.sort(score[is_positive]), np.sort(score[~is_positive])
    if not len(positives) or not len(negatives):
        return np.nan
    wins = negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    return wins / (2 * len(positives) * len(negatives))


def _roc_auc(truth: Array, prediction: Prediction, positive: int | None) -> float:
    if positive is not None:
        return area_under_roc(truth == 1, prediction.ranking())
    scores = prediction.margin if prediction.proba is None else prediction.proba
    assert scores is not None
    return float(np.mean([area_under_roc(truth == label, scores[:, label]) for label in np.unique(truth)]))


def _log_loss(truth: Array, prediction: Prediction, _: int | None) -> float:
    proba = prediction.probabilities()
    tiny = np.finfo(proba.dtype).eps
    return -np.log(np.clip(proba[np.arange(len(truth)), truth], tiny, 1 - tiny), dtype=float).mean()


def _rmse(truth: Array, prediction: Prediction, _: int | None) -> float:
    return np.sqrt(np.mean((truth - prediction.value) ** 2))


def _rmsle(truth: Array, prediction: Prediction, _: int | None) -> float:
    if truth.min() < 0:
        return np.nan
    return np.sqrt(np.mean((np.log1p(truth) - np.log1p(np.maximum(prediction.value, 0))) ** 2))


def _mae(truth: Array, prediction: Prediction, _: int | None) -> float:
    return np.abs(truth - prediction.value).mean()


def _r2(truth: Array, prediction: Prediction, _: int | None) -> float:
    missed, spread = np.mean((truth - prediction.value) ** 2), truth.var()
    return 1 - missed / spread if spread else float(missed == 0)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", "classification", _accuracy),
        Metric("balanced_accuracy", "balanced accuracy", "classification", _balanced_accuracy),
        Metric("precision", "precision", "classification", _per_class("precision")),
        Metric("recall", "recall", "classification", _per_class("recall")),
        Metric("f1", "F1", "classification", _per_class("f1")),
        Metric("roc_auc", "ROC AUC", "classification", _roc_auc, probabilistic=True),
        Metric("log_loss", "log loss", "classification", _log_loss, loss=True, probabilistic=True),
        Metric("rmse", "RMSE", "regression", _rmse, loss=True),
        Metric("rmsle", "RMSLE", "regression", _rmsle, loss=True),
        Metric("mae", "MAE", "regression", _mae, loss=True),
        Metric("r2", "R²", "regression", _r2),
    )
}
DEFAULT_METRIC: dict[Task, str] = {"classification": "accuracy", "regression": "rmse"}
THRESHOLD_METRICS = ("accuracy", "balanced_accuracy", "f1")


def show_score(value: float | None) -> str:
    if value is None or np.isnan(value):
        return "–"
    if abs(value) >= 1e12 or 0 < abs(value) < 1e-4:
        return f"{value:.2e}"
    return f"{value:.4f}" if abs(value) < 100 else f"{value:,.1f}"
