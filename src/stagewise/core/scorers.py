"""Finding a metric by its name: a built-in one, a scorer of scikit-learn's, or the user's own."""

import inspect
import re
from typing import Any

import numpy as np

from stagewise.core.errors import StagewiseError, describe, suggest
from stagewise.core.imports import import_object, module_of
from stagewise.core.metrics import METRICS, ON_REQUEST, Metric, Scorer, pinball
from stagewise.core.prediction import Array, Prediction
from stagewise.core.tasks import Task
from stagewise.core.truth import Truth

_PINBALL = re.compile(r"pinball_(0\.\d*[1-9]\d*)")
_BUILT_IN = METRICS | ON_REQUEST


def quantile_of(name: str) -> float | None:
    found = _PINBALL.fullmatch(name)
    return float(found[1]) if found else 0.5 if name == "pinball" else None


def metric_modules(name: str) -> tuple[str, ...]:
    """Return the modules that a metric's name makes a step import."""
    if name in _BUILT_IN or quantile_of(name):
        return ()
    return (module_of(name) or "sklearn.metrics",)


def find_metric(name: str, task: Task | None = None) -> Metric:
    """`task` is needed for the user's own scorer alone."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if quantile := quantile_of(name):
        return pinball(name, quantile)
    if module_of(name):
        if task is None:
            raise StagewiseError(f"{name} does not say which task it scores. Set the task.")
        return _of_scorer(name, import_object(name), task, own_labels=True)
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise StagewiseError(f"unknown metric {name!r}. {suggest(name, [*_BUILT_IN, *get_scorer_names()])}")
    scorer = get_scorer(name)
    is_regression = "regression" in scorer._score_func.__module__ or name in ("neg_max_error", "max_error")
    return _of_scorer(name, scorer, "regression" if is_regression else "classification", own_labels=False)


def _of_scorer(name: str, given: Any, task: Task, *, own_labels: bool) -> Metric:
    from sklearn.metrics import make_scorer

    if not callable(given):
        raise StagewiseError(f"{name} is not a function or a scorer. Name one that takes y_true and y_pred.")
    required = [
        each
        for each in inspect.signature(given).parameters.values()
        if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    if not hasattr(given, "_score_func") and len(required) != 2:
        raise StagewiseError(f"{name} must take y_true and y_pred, or come from sklearn.metrics.make_scorer.")
    scorer = given if hasattr(given, "_score_func") else make_scorer(given)
    reads, is_loss = set(np.atleast_1d(scorer._response_method)), scorer._sign < 0

    def score(truth: Truth, prediction: Prediction, of_target: Scorer) -> float:
        labels = _labels(of_target, own=own_labels) if task == "classification" else None
        weighted = {} if truth.weights is None else {"sample_weight": truth.weights}
        try:
            y = truth.y if labels is None else labels[truth.y]
            value = float(scorer(_answering(prediction, labels), np.zeros((len(y), 1)), y, **weighted))
        except Exception as error:
            raise StagewiseError(
                f"The metric {name} failed: {describe(error)}. Correct it, or choose another."
            ) from None
        return -value if is_loss else value

    probabilistic = "predict" not in reads
    return Metric(
        name,
        name.rpartition(".")[2].removeprefix("neg_").replace("_", " "),
        task,
        score,
        loss=is_loss,
        probabilistic=probabilistic,
        calibrated=reads == {"predict_proba"},
        tunable=task == "classification" and not probabilistic,
        blends=task == "regression" or probabilistic,
    )


def typed_labels(classes: tuple[str, ...] | list[str]) -> Array:
    """Return the classes as pandas would read them from the training file."""
    if all(label.lower() in ("true", "false") for label in classes):
        return np.array([label.lower() == "true" for label in classes])
    for kind, pattern in ((int, r"-?(?:0|[1-9]\d{0,17})"), (float, r"-?(?:0|[1-9]\d*)(?:\.\d*)?")):
        if all(re.fullmatch(pattern, label) for label in classes):
            return np.array(list(map(kind, classes)))
    return np.array(classes, dtype=object)


def _labels(scorer: Scorer, *, own: bool) -> Array:
    """The user's scorer sees the file's labels, as under GridSearchCV. scikit-learn's take 1 for the positive class."""
    if own:
        return typed_labels(scorer.classes)
    return np.array([1, 0]) if scorer.positive == 0 else np.arange(len(scorer.classes))


def _answering(prediction: Prediction, labels: Array | None) -> Any:
    """Return an estimator that answers with this prediction, since a scorer asks one."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    if labels is None:
        mixin, answers = RegressorMixin, {"predict": prediction.value}
    else:
        # A row that a majority vote rejects counts as the last class.
        mixin, answers, order = ClassifierMixin, {"predict": labels[prediction.value]}, np.argsort(labels)
        if prediction.proba is not None:
            proba = prediction.proba[:, order].astype(float)
            answers["predict_proba"] = proba / proba.sum(axis=1, keepdims=True)
        elif (margin := prediction.margin) is not None:
            answers["decision_function"] = margin[:, order] if margin.ndim == 2 else margin * (order[1] - order[0])

    def method(name: str) -> Any:
        def answer(self: object, X: Array) -> Array:
            return answers[name]

        answer.__name__ = name  # by which scikit-learn tells its outputs apart
        return answer

    estimator = type("Answers", (mixin, BaseEstimator), {name: method(name) for name in answers})()
    if labels is not None:
        estimator.classes_ = np.sort(labels)
    return estimator
