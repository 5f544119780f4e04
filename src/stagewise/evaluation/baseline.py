"""What every model is measured against: a stump, and the same made-up rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import make_pipeline

from stagewise.config.kinds import KINDS
from stagewise.config.params import Preprocess
from stagewise.core.errors import StagewiseError
from stagewise.core.imports import import_object
from stagewise.core.prediction import perfect_prediction
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.evaluation.probes import Probes
from stagewise.learning.estimators import predict
from stagewise.learning.preprocess import TargetScale, make_preprocessor
from stagewise.reading.levels import is_number

STUMP_ROWS = 20_000


@dataclass(frozen=True)
class Baseline:
    probes: Probes
    stump: float  # on the holdout, or on the training rows if there is none


def score_stump(data: Dataset, splits: Splits, metric: str) -> float:
    form = KINDS["stump"].form(data.target.task)
    assert form is not None
    rows = data.sample(splits.train, STUMP_ROWS, seed=0)
    scored = data.sample(splits.holdout, 5 * STUMP_ROWS, seed=0) if len(splits.holdout) else rows
    scale = TargetScale(log=metric == "rmsle")
    preprocessor = make_preprocessor(Preprocess(), data.features, data.target, rows=len(rows), seed=0)
    stump = make_pipeline(preprocessor, import_object(form.estimator)(**form.fixed, random_state=0))
    stump.fit(data.X[rows], scale.forward(data.y[rows]))
    return data.target.scorer(metric)(
        data.truth[scored], scale.back(predict(stump, data.X[scored], len(data.target.classes)))
    )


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
