"""Every kind, for every task, from its search to `predict` with its saved model."""

import pytest
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.preprocessing import MinMaxScaler

from stagewise.artifacts.tables import read_splits
from stagewise.config.kinds import KINDS
from stagewise.core.metrics import METRICS

from projects import table

SIZES = {"hist_gbdt": "max_iter", "catboost": "iterations", "network": "rounds"}
RICH = {"splines": 4, "flag_gaps": True, "scale": "quantile", "encode": "target", "impute": "median"}


def every_model(task):
    models = {
        name: {
            "kind": name,
            "grid": {SIZES.get(name, "n_estimators"): [7]} if kind.staged else {},
        }
        for name, kind in KINDS.items()
        if kind.form(task) and name != "custom"
    }
    models["mlp"]["fixed"] = {"max_iter": 10, "early_stopping": True}
    models["network"] |= {"fixed": {"pace": 0.2, "width": 16}, "preprocess": {"arithmetic": 3, "crosses": 2}}
    models["ridge"]["preprocess"] = RICH
    models["linear_svm"] |= {"final": "fold_average", "rows": 100, "preprocess": {"scale": "robust"}}
    for name in ("xgboost", "lightgbm", "hist_gbdt"):
        models[name]["preprocess"] = {"encode": "native", "impute": "none"}
    custom = "discriminant_analysis.LinearDiscriminantAnalysis" if task == "classification" else "linear_model.Lars"
    return models | {
        "bagged": {"kind": "bagging", "base": "ridge", "grid": {"n_estimators": [7]}},
        "near": {
            "kind": "network",
            "fixed": {"pace": 0.1, "width": 16, "members": 2, "waves": 2, "neighbours": 4},
            "grid": {"rounds": [7]},
        },
        "named": {"estimator": f"sklearn.{custom}"},
    }


@pytest.mark.parametrize(("classes", "metric"), [(("a", "b"), "roc_auc"), (("a", "b", "c"), "log_loss"), ((), "rmsle")])
def test_every_kind(here, stagewise, classes, metric):
    train, models = table(classes=classes, noise=0.5), every_model(METRICS[metric].task)
    train.loc[::9, ["x2", "sex"]] = None
    here.prepare(train, table(30, seed=1), models=models, search={"metric": metric, "folds": 3}).run_steps("submission")

    board = here.csv("results/leaderboard.csv", dtype={"cv": float})
    assert (METRICS[metric].sign * board["cv"]).is_monotonic_decreasing and (board["cv"] > 0).all()
    assert (
        here.hashes()["results/submission.csv"] == here.hashes()[f"results/models/{board['model'][0]}/submission.csv"]
    )
    for name in models:
        folder = here / f"results/models/{name}"
        scores = here.json(folder / "metrics.json")
        assert {"cv", "train", "holdout", "full"} <= set(scores)
        assert here.json("results/metrics.json")[name] == {part: scores[part][metric] for part in ("cv", "holdout")}
        assert ("out_of_bag" in scores) == (name in ("bagging", "bagged", "random_forest"))
        if KINDS[models[name].get("kind", "custom")].staged:
            staged = here.csv(folder / "staged.csv", dtype=float)
            assert staged["stage"].tolist() == list(range(1, 8))
            for part in ("train", "cv", "holdout"):
                assert staged[part].iloc[-1] == pytest.approx(scores[part][metric], rel=1e-6), (name, part)
        stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", name)
        assert (here / "out.csv").read_bytes() == (folder / "submission.csv").read_bytes(), name


@pytest.mark.parametrize(
    ("kind", "library"), [("random_forest", RandomForestClassifier), ("bagging", BaggingClassifier)]
)
def test_out_of_bag_equals_the_library(here, kind, library):
    train = table()
    models = {"it": {"kind": kind, "grid": {"n_estimators": [40]}}}
    here.prepare(train, features={"continuous": ["x1", "x2"]}, models=models).run_steps("evaluate_it")
    rows = train.iloc[read_splits(here / "data/processed/split.parquet").train]
    expected = library(n_estimators=40, oob_score=True, random_state=2)
    expected.fit(MinMaxScaler().fit_transform(rows[["x1", "x2"]]), rows["y"])
    assert here.json("results/models/it/metrics.json")["out_of_bag"]["accuracy"] == pytest.approx(expected.oob_score_)
