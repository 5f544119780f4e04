"""What every model is measured against: a stump, and the same plane of made-up rows."""

from dataclasses import dataclass

import numpy as np

from stagewise.config.kinds import KINDS
from stagewise.config.params import Preprocess
from stagewise.core.errors import StagewiseError
from stagewise.core.imports import import_object
from stagewise.core.prediction import Array, perfect_prediction
from stagewise.core.truth import Truth
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.evaluation.regions import Plane
from stagewise.learning.estimators import Values, predict
from stagewise.learning.preprocess import TargetScale, make_preprocessor
from stagewise.reading.levels import is_number

STUMP_ROWS = 20_000


@dataclass(frozen=True)
class Baseline:
    plane: Plane | None
    stump: dict[str, float]  # its score by part: `cv`, and `holdout` if there is one


def score_stump(data: Dataset, splits: Splits, metric: str) -> dict[str, float]:
    """Return the scores of a tree of one split. Its classes are balanced only if that cross-validates better."""
    form = KINDS["stump"].form(data.target.task)
    assert form is not None
    scale, scorer = TargetScale(log=metric == "rmsle"), data.target.scorer(metric)
    rows, held = (data.sample(part, STUMP_ROWS, seed=0) for part in (splits.train, splits.holdout))
    # Preprocessed once for all folds: filling and scaling hardly move one split, and target encoding is cross-fitted.
    preprocessor = make_preprocessor(Preprocess(), data.features, data.target, rows=len(rows), seed=0)
    y, truth = scale.forward(data.y[rows]), data.truth[rows]
    X = preprocessor.fit_transform(data.X[rows], y)

    def score(options: Values, fitted: Array | slice, scored: Array, actual: Truth) -> float:
        stump = import_object(form.estimator)(**options, random_state=0).fit(X[fitted], y[fitted])
        return scorer(actual, scale.back(predict(stump, scored, len(data.target.classes))))

    sides = (
        (np.isin(rows, splits.fitting(fold)), np.isin(rows, splits.validating(fold)))
        for fold in range(splits.per_repeat)
    )
    folds = [(fitted, scored) for fitted, scored in sides if fitted.any() and scored.any()]
    stumps = [form.fixed | {"class_weight": None}, form.fixed] if data.target.classes else [form.fixed]
    cv = [np.mean([score(each, fitted, X[scored], truth[scored]) for fitted, scored in folds]) for each in stumps]
    best = np.argmax(scorer.metric.sign * np.array(cv))
    scores = {"cv": float(cv[best])}
    if len(held):
        scores["holdout"] = score(stumps[best], slice(None), preprocessor.transform(data.X[held]), data.truth[held])
    return scores


def check_metric(data: Dataset, metric: str, tune_threshold: bool) -> None:
    """Refuse what only the target's values show to be impossible."""
    if metric == "rmsle" and data.y.min() < 0:
        raise StagewiseError(
            f"params.yaml: search.metric: rmsle takes the log of {data.target.name!r}, "
            f"which goes down to {data.y.min():g}. Use rmse."
        )
    if metric == "mape" and not data.y.all():
        raise StagewiseError(
            f"params.yaml: search.metric: mape divides by {data.target.name!r}, which has zeros. Use mae."
        )
    if tune_threshold and data.target.positive is None:
        raise StagewiseError("params.yaml: search.tune_threshold and submit.threshold need two classes. Remove them.")
    scorer, classes = data.target.scorer(metric), data.target.classes
    if scorer.metric.ordinal and len(classes) > 2 and not all(map(is_number, classes)):
        raise StagewiseError(f"params.yaml: search.metric: {metric} needs classes in order. Write them as numbers.")
    truth = data.truth[data.sample(np.arange(len(data.y)), STUMP_ROWS, seed=0)]
    right, shuffled = (
        perfect_prediction(y, len(classes)) for y in (truth.y, np.random.default_rng(0).permutation(truth.y))
    )
    if scorer.metric.sign * (scorer(truth, right) - scorer(truth, shuffled)) < 0:
        raise StagewiseError(
            f"params.yaml: search.metric: {metric} scores right answers worse than shuffled ones. If lower is better, "
            "name a scorer made by sklearn.metrics.make_scorer(function, greater_is_better=False)."
        )
