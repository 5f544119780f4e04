"""Whole-number weights give what repeated rows give."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stagewise.core.errors import StagewiseError
from stagewise.core.metrics import METRICS, ON_REQUEST, Scorer
from stagewise.core.prediction import Prediction
from stagewise.core.truth import Truth
from stagewise.dataset.folds import Splits
from stagewise.learning.combiners import combiner_for

from projects import table
from test_combiners import BINARY, entry_of
from test_search import Case, random_data


@pytest.mark.parametrize("metric", [*METRICS.values(), *ON_REQUEST.values()], ids=lambda metric: metric.name)
@pytest.mark.parametrize("classes", [2, 3])
def test_in_every_metric(metric, classes):
    random = np.random.default_rng(classes)
    weights = random.integers(1, 5, size=60)
    if metric.task == "regression":
        y, prediction = random.exponential(size=60), Prediction(random.exponential(size=60))
    else:
        counts = random.integers(1, 4, size=(60, classes))
        y, prediction = np.arange(60) % classes, Prediction.from_proba(counts / counts.sum(axis=1, keepdims=True))
    scorer, rows = Scorer(metric, 0 if classes == 2 else None), np.repeat(np.arange(60), weights)
    assert scorer(Truth(y, weights.astype(float)), prediction) == pytest.approx(scorer(y[rows], prediction[rows]))


@pytest.mark.parametrize(
    ("classes", "metric", "entry"),
    [
        (0, "rmse", {"kind": "ridge", "preprocess": {"scale": "standard"}}),
        (0, "mae", {"kind": "ridge", "preprocess": {"impute": "median", "scale": "robust"}}),
        (3, "log_loss", {"kind": "logistic", "fixed": {"tol": 1e-10}, "grid": {"C": [0.1, 1]}}),
        (2, "roc_auc", {"kind": "naive_bayes", "grid": {"var_smoothing": [1e-12]}}),
        (0, "r2", {"kind": "decision_tree", "grid": {"max_depth": [1, 2], "min_weight_fraction_leaf": [0.2]}}),
        (0, "rmse", {"kind": "gbdt", "grid": {"n_estimators": [2, 4], "max_depth": [1]}}),
        (2, "log_loss", {"kind": "adaboost", "grid": {"n_estimators": [2, 4]}}),
        (0, "rmse", {"kind": "xgboost", "grid": {"n_estimators": [2, 4], "max_depth": [2]}}),
    ],
)
def test_in_the_search(classes, metric, entry):
    data = random_data(2, classes)
    weights = np.random.default_rng(0).integers(1, 4, size=len(data.y))
    weighted, repeated = (Case(replace(data, weights=weights.astype(float)), metric, **entry) for _ in range(2))
    rows = np.repeat(weighted.splits.train, weights[weighted.splits.train])
    folds = np.repeat(weighted.splits.assignments[0], weights[weighted.splits.train])
    repeated.data, repeated.splits = data, Splits(rows, rows[:0], [folds])
    ours, theirs = (case.search().run().table("valid") for case in (weighted, repeated))
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
    assert not np.allclose(ours, Case(data, metric, **entry).search().run().table("valid"), rtol=1e-3)


@pytest.mark.parametrize("kind", ["weighted_average", "stacking"])
def test_in_combiners(kind):
    random = np.random.default_rng(0)
    y, weights = np.arange(200) % 2, random.integers(1, 9, size=200)
    # Each member is good on the rows of other weights.
    chances = [
        np.clip(0.5 + (y - 0.5) * np.where(good, 0.8, random.normal(size=200) / 3), 0.01, 0.99)
        for good in (weights > 5, weights < 5)
    ]
    members, rows = (
        [Prediction.from_proba(np.column_stack([1 - each, each])) for each in chances],
        np.repeat(np.arange(200), weights),
    )
    weighted, repeated = (
        combiner_for(entry_of(kind, 2, fixed={"tol": 1e-10} if kind == "stacking" else {}).recipe, {}, BINARY)
        for _ in range(2)
    )
    weighted.fit(members, Truth(y, weights.astype(float)))
    repeated.fit([member[rows] for member in members], y[rows])
    np.testing.assert_allclose(weighted.predict(members).proba, repeated.predict(members).proba, atol=1e-5)


@pytest.mark.parametrize(("classes", "metric"), [((), "rmse"), (("a", "b"), "log_loss")])
@pytest.mark.slow
def test_a_default_project_follows_the_heavy_rows(here, stagewise, classes, metric):
    heavy, light = table(300, classes=classes, noise=0.3), table(300, classes=classes, noise=0.3, seed=1)
    train = pd.concat([heavy.assign(w=50), light.assign(w=0.5, x1=-light["x1"]), heavy[:5].assign(w=0)]).drop(
        columns="id"
    )
    train.to_csv("train.csv", index=False)
    table(classes=classes, noise=0.3, seed=2).assign(w=1).to_csv("new.csv", index=False)
    stagewise("init", ".", "--train", "train.csv", "--target", "y", "--weight", "w", "--metric", metric)
    here.run_steps()
    assert "weigh each row by w" in (here / "results/report.html").read_text()
    assert len(pd.read_parquet("data/processed/train.parquet")) == 600
    for name in here.json("results/metrics.json"):
        holdout = here.json(f"results/models/{name}/metrics.json")["holdout"]
        assert holdout.get("r2", holdout.get("roc_auc")) > 0.55, name
    said = stagewise("evaluate", "new.csv")
    assert float(next(line for line in said.splitlines() if "R²" in line or "AUC" in line).split()[-5]) > 0.75


@pytest.mark.parametrize(
    ("weight", "kind", "message"), [(1.0, "knn", "takes no row weights"), (-1.0, "ridge", "line 2: the weight 'w'")]
)
def test_what_cannot_be_weighed_is_refused(here, weight, kind, message):
    here.prepare(table().assign(w=weight), data={"weight": "w"}, models={"it": {"kind": kind}})
    with pytest.raises(StagewiseError, match=message):
        here.run_steps("ingest")
