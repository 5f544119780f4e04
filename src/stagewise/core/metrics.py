"""The built-in metrics. They equal scikit-learn's, without its checks, which cost more than scoring a small fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array, Prediction
from stagewise.core.tasks import Task
from stagewise.core.truth import Truth

Score = Callable[[Truth, Prediction, "Scorer"], float]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    task: Task
    score: Score
    loss: bool = False
    probabilistic: bool = False  # it reads scores or probabilities, and not labels
    calibrated: bool = False  # it needs probabilities, where margins would not do
    tunable: bool = False  # a threshold can be tuned for it
    blends: bool = False  # a blend is weighed by it, and not by log loss or squared error
    ordinal: bool = False  # it needs classes that are numbers

    @property
    def sign(self) -> int:
        """Multiply a score by this to make higher better."""
        return -1 if self.loss else 1


@dataclass(frozen=True)
class Scorer:
    """A metric for one target."""

    metric: Metric
    positive: int | None
    classes: tuple[str, ...] = ()

    def __call__(self, truth: Truth | Array, prediction: Prediction) -> float:
        return float(self.metric.score(Truth.of(truth), prediction, self))


@dataclass(frozen=True)
class ClassCounts:
    """Rows per class, or their weight. A rejected row counts against its true class and for none."""

    right: Array
    actual: Array
    predicted: Array

    @classmethod
    def of(cls, truth: Truth | Array, labels: Array, classes: int = 2) -> ClassCounts:
        truth = Truth.of(truth)
        size = max(classes, truth.y.max() + 1, labels.max() + 1)
        parts = (truth[truth.y == labels], truth, Truth(labels, truth.weights)[labels >= 0])
        return cls(*(np.bincount(part.y, part.weights, size) for part in parts))

    @property
    def precision(self) -> Array:
        return _share(self.right, self.predicted)

    @property
    def recall(self) -> Array:
        return _share(self.right, self.actual)

    @property
    def f1(self) -> Array:
        return _share(2 * self.right, self.actual + self.predicted)


def _share(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, 1)


def _per_class(measure: str) -> Score:
    def score(truth: Truth, prediction: Prediction, scorer: Scorer) -> float:
        counts = ClassCounts.of(truth, prediction.value)
        values = getattr(counts, measure)
        return (
            values[counts.actual + counts.predicted > 0].mean() if scorer.positive is None else values[scorer.positive]
        )

    return score


def _accuracy(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    right = truth.y == prediction.value
    return int(np.count_nonzero(right)) / len(truth) if truth.weights is None else truth.mean(right)


def _balanced_accuracy(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    counts = ClassCounts.of(truth, prediction.value)
    return counts.recall[counts.actual > 0].mean()


def _matthews(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    counts = ClassCounts.of(truth, prediction.value)
    actual, predicted = counts.actual / counts.actual.sum(), counts.predicted / counts.actual.sum()
    spread = (1 - actual @ actual) * (1 - predicted @ predicted)
    return (counts.right.sum() / counts.actual.sum() - actual @ predicted) / np.sqrt(spread) if spread > 1e-15 else 0.0


def _quadratic_kappa(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    actual, predicted = truth.y, prediction.value
    by_chance = truth.mean(actual**2) + truth.mean(predicted**2) - 2 * truth.mean(actual) * truth.mean(predicted)
    return 1 - truth.mean((actual - predicted) ** 2) / by_chance if by_chance else np.nan


def area_under_roc(is_positive: Array, score: Array, weights: Array | None = None) -> float:
    """Return the chance that a positive row outscores a negative one; ties count half."""
    if is_positive.all() or not is_positive.any():
        return np.nan
    if weights is not None:
        positives, negatives = _mass_by_score(is_positive, score, weights)
        return negatives @ (positives.cumsum() - positives / 2) / (positives.sum() * negatives.sum())
    positives, negatives = np.sort(score.compress(is_positive)), np.sort(score.compress(~is_positive))
    below = negatives.searchsorted(positives)
    is_tied = negatives.take(below, mode="clip") == positives
    ties = negatives.searchsorted(positives[is_tied], "right").sum() - below[is_tied].sum()
    return (2 * below.sum() + ties) / (2 * len(positives) * len(negatives))


def _area_under_precision(is_positive: Array, score: Array, weights: Array | None) -> float:
    if not is_positive.any():
        return np.nan
    positives, negatives = _mass_by_score(is_positive, score, np.ones(len(score)) if weights is None else weights)
    return positives @ (positives.cumsum() / (positives + negatives).cumsum()) / positives.sum()


def _mass_by_score(is_positive: Array, score: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weight of positive and of negative rows at each score, the highest first."""
    ranks = np.unique(-score, return_inverse=True)[1]
    return np.bincount(ranks, weights * is_positive), np.bincount(ranks, weights * ~is_positive)


def _against_the_rest(area: Callable[[Array, Array, Array | None], float]) -> Score:
    def score(truth: Truth, prediction: Prediction, scorer: Scorer) -> float:
        if scorer.positive is not None:
            ranking = prediction.ranking() if scorer.positive else -prediction.ranking()
            return area(truth.y == scorer.positive, ranking, truth.weights)
        scores = prediction.margin if prediction.proba is None else prediction.proba
        assert scores is not None
        return float(np.mean([area(truth.y == label, scores[:, label], truth.weights) for label in np.unique(truth.y)]))

    return score


def _log_loss(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    proba = prediction.probabilities()
    tiny = np.finfo(proba.dtype).eps
    return -truth.mean(np.log(np.clip(proba[np.arange(len(truth)), truth.y], tiny, 1 - tiny), dtype=float))


def _rmse(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    return np.sqrt(truth.mean((truth.y - prediction.value) ** 2))


def _rmsle(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    if truth.y.min() < 0:
        return np.nan
    return np.sqrt(truth.mean((np.log1p(truth.y) - np.log1p(np.maximum(prediction.value, 0))) ** 2))


def _mae(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    return truth.mean(np.abs(truth.y - prediction.value))


def _mape(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    return truth.mean(np.abs(truth.y - prediction.value) / np.abs(truth.y)) if truth.y.all() else np.nan


def _r2(truth: Truth, prediction: Prediction, _: Scorer) -> float:
    missed, variance = truth.mean((truth.y - prediction.value) ** 2), truth.mean((truth.y - truth.mean(truth.y)) ** 2)
    return 1 - missed / variance if variance else float(missed == 0)


def pinball(name: str, quantile: float) -> Metric:
    def score(truth: Truth, prediction: Prediction, _: Scorer) -> float:
        errors = truth.y - prediction.value
        return truth.mean(np.maximum(quantile * errors, (quantile - 1) * errors))

    return Metric(name, f"pinball loss at {quantile:g}", "regression", score, loss=True, blends=True)


# Every model is scored by all of these that fit its task.
METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", "classification", _accuracy, tunable=True),
        Metric("balanced_accuracy", "balanced accuracy", "classification", _balanced_accuracy, tunable=True),
        Metric("precision", "precision", "classification", _per_class("precision")),
        Metric("recall", "recall", "classification", _per_class("recall")),
        Metric("f1", "F1", "classification", _per_class("f1"), tunable=True),
        Metric("roc_auc", "ROC AUC", "classification", _against_the_rest(area_under_roc), probabilistic=True),
        Metric("log_loss", "log loss", "classification", _log_loss, loss=True, probabilistic=True, calibrated=True),
        Metric("rmse", "RMSE", "regression", _rmse, loss=True),
        Metric("rmsle", "RMSLE", "regression", _rmsle, loss=True),
        Metric("mae", "MAE", "regression", _mae, loss=True, blends=True),
        Metric("r2", "R²", "regression", _r2),
    )
}
# And by one of these if it is the search's.
ON_REQUEST = {
    metric.name: metric
    for metric in (
        Metric(
            "average_precision",
            "average precision",
            "classification",
            _against_the_rest(_area_under_precision),
            probabilistic=True,
            blends=True,
        ),
        Metric("mcc", "Matthews' coefficient", "classification", _matthews, tunable=True),
        Metric("quadratic_kappa", "quadratic kappa", "classification", _quadratic_kappa, tunable=True, ordinal=True),
        Metric("mape", "MAPE", "regression", _mape, loss=True, blends=True),
        pinball("pinball", 0.5),
    )
}
DEFAULT_METRIC: dict[Task, str] = {"classification": "accuracy", "regression": "rmse"}


def shown_with(chosen: Metric) -> list[Metric]:
    """Return the metrics that results show when this is the search's."""
    usual = [metric for metric in METRICS.values() if metric.task == chosen.task]
    return usual if chosen.name in METRICS else [chosen, *usual]


def show_score(value: float | None) -> str:
    if value is None or np.isnan(value):
        return "–"
    if abs(value) >= 1e12 or 0 < abs(value) < 1e-4:
        return f"{value:.2e}"
    return f"{value:.4f}" if abs(value) < 100 else f"{value:,.1f}"
