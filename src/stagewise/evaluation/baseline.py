"""What every model is measured against: a stump, and the same made-up rows."""

from dataclasses import dataclass

from sklearn.pipeline import make_pipeline

from stagewise.config.kinds import KINDS
from stagewise.config.params import Preprocess
from stagewise.core.errors import StagewiseError
from stagewise.core.imports import import_object
from stagewise.core.metrics import THRESHOLD_METRICS
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.evaluation.probes import Probes
from stagewise.learning.estimators import predict
from stagewise.learning.preprocess import TargetScale, make_preprocessor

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
        data.y[scored], scale.back(predict(stump, data.X[scored], len(data.target.classes)))
    )


def check_metric(data: Dataset, metric: str, tune_threshold: bool) -> None:
    """Refuse what only the target's values show to be impossible."""
    if metric == "rmsle" and data.y.min() < 0:
        raise StagewiseError(
            f"params.yaml: search.metric: rmsle takes the log of {data.target.name!r}, "
            f"which goes down to {data.y.min():g}. Use rmse."
        )
    if tune_threshold and metric in THRESHOLD_METRICS and data.target.positive is None:
        raise StagewiseError("params.yaml: search.tune_threshold needs a target of two classes. Remove it.")
