"""Contributions, importance, effects and segments, against what is known of simple models and other libraries."""

import zipfile
from itertools import permutations
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.inspection import partial_dependence
from sklearn.metrics import precision_score, recall_score

import stagewise as api
from stagewise.core.prediction import Prediction
from stagewise.core.truth import Truth
from stagewise.dataset.schema import Feature, Schema, Target
from stagewise.evaluation.black_box import BlackBox
from stagewise.evaluation.contributions import Walks
from stagewise.evaluation.effects import effects
from stagewise.evaluation.importance import importance
from stagewise.evaluation.segments import weak_segments
from stagewise.report.explanation import direction
from stagewise.report.thresholds import cuts

from projects import table


def numbers(width):
    return [Feature(name=f"x{n}", source=f"x{n}", role="continuous") for n in range(width)]


def box_of(function, width):
    schema = Schema(id=None, target=Target(name="y", task="regression"), features=numbers(width))
    return BlackBox(lambda X: Prediction(function(X)), schema)


def contributions(box, X):
    walks = Walks.plan(box, np.sort(X, axis=0))
    return walks, *walks.contributions(box, X[:20], np.zeros(20, int))


@pytest.mark.parametrize("seed", range(3))
def test_contributions_are_shapleys_where_columns_act_in_pairs(seed):
    random = np.random.default_rng(seed)
    X, pairs = random.integers(3, size=(200, 4)).astype(float), random.normal(size=(4, 4))
    X[random.random(X.shape) < 0.1] = np.nan

    def function(rows):
        return ((np.nan_to_num(rows, nan=-1) @ pairs) * np.nan_to_num(rows, nan=-1)).sum(axis=1)

    walks, baseline, found = contributions(box_of(function, 4), X)
    exact, orders = np.zeros((20, 4)), list(permutations(range(4)))
    for origin in walks.background:
        for order in orders:
            rows = np.tile(origin, (20, 1))
            for column in order:
                before = function(rows)
                rows[:, column] = X[:20, column]
                exact[:, column] += function(rows) - before
    assert found == pytest.approx(exact / len(orders) / len(walks.background))
    assert baseline + found.sum(axis=1) == pytest.approx(function(X[:20]))


def test_contributions_are_close_to_lightgbms_own():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 5))
    y = 2 * X[:, 0] + np.abs(X[:, 1]) + (X[:, 2] > 0) * X[:, 3]
    booster = lightgbm.LGBMRegressor(n_estimators=40, num_leaves=12, n_jobs=1, verbose=-1).fit(X, y).booster_
    _, _, found = contributions(box_of(lambda rows: booster.predict(rows, num_threads=1), 5), X)
    theirs = booster.predict(X[:20], pred_contrib=True, num_threads=1)[:, :-1]
    assert np.abs(found - theirs).mean() < 0.1 * np.abs(theirs).mean()


@pytest.mark.parametrize("width", [80, 1500])
def test_no_important_column_is_missed_among_many(width):
    random, predicted = np.random.default_rng(width), []
    X, (first, second, third, fourth) = random.normal(size=(200, width)), random.choice(width, 4, replace=False)
    X[:, second] = X[:, first] + 0.1 * X[:, second]  # nearly cancel each other
    weak = random.normal(size=width) * 0.5 / np.sqrt(width)

    def function(rows):
        predicted.append(len(rows))
        return rows[:, first] - rows[:, second] + rows[:, third] * rows[:, fourth] + rows @ weak

    box, strong = box_of(function, width), [first, second, third, fourth]
    assert set(list(importance(box, X, 20))[:4]) == {f"x{n}" for n in strong}
    assert sum(predicted) < 15_000
    walks, baseline, found = contributions(box, X)
    assert baseline + found.sum(axis=1) == pytest.approx(function(X[:20]))
    assert set(np.argsort(-np.abs(found).mean(axis=0))[:4]) == set(strong) and bool(walks.pooled) == (width > 250)


@pytest.mark.parametrize("seed", range(4))
def test_a_column_that_is_seldom_set_is_not_missed(seed):
    random = np.random.default_rng(seed)
    X, weak = random.normal(size=(200, 600)), random.normal(size=600) / 100
    X[:, 7], weak[7] = random.permutation(200) < 4, 10
    name, move = next(iter(importance(box_of(lambda rows: rows @ weak, 600), X, 20).items()))
    assert name == "x7" and move == pytest.approx(10 * 2 * 0.02 * 0.98, rel=0.6)


def test_effects_are_scikit_learns_partial_dependence():
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = GradientBoostingRegressor(n_estimators=20).fit(X, X[:, 0] * X[:, 1] - X[:, 2] ** 2)
    for index, effect in enumerate(effects(box_of(model.predict, 3), X, ["x0", "x1", "x2"])):
        theirs = partial_dependence(model, X, [index], custom_values={index: effect.values}, method="brute")
        assert np.ravel(effect.outputs) == pytest.approx(theirs["average"][0])


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        ([0, 5, 4.5, 9], "rises"),
        ([3, 3, 1], "falls"),
        ([0, 4, 1], "rises, then falls"),
        ([4, 0, 2], "falls, then rises"),
        ([0, 4, 0, 4], "goes up and down"),
        ([2, 2], "stays level"),
    ],
)
def test_a_shape_is_put_in_words(curve, words):
    assert direction(np.array(curve)) == words


def test_a_weak_segment_is_found_and_chance_is_not():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        X, errors = random.normal(size=(600, 8)), np.abs(random.standard_t(3, 600))
        alarms += bool(weak_segments(X, numbers(8), errors))
    assert alarms <= 5
    X[:100, 2] = np.nan
    found = weak_segments(X, numbers(8), errors + 3 * (np.isnan(X[:, 2]) | (X[:, 5] > 0.85)))
    spans = {each.feature.name: each.span for each in found}
    assert spans.keys() == {"x2", "x5"} and spans["x2"] is None and spans["x5"][0] == pytest.approx(0.85, abs=0.2)


def test_each_threshold_has_scikit_learns_precision_and_recall():
    random = np.random.default_rng(0)
    chance, weights = random.random(300).round(1), random.random(300)
    truth = Truth(random.random(300) < chance, weights)
    found = cuts(truth, chance, np.array([0.1, 0.5, 0.75, 1]))
    assert [cut.threshold for cut in found] == [0.1, 0.5, 0.75]
    for cut in found:
        given = {"y_true": truth.y, "y_pred": chance > cut.threshold, "sample_weight": weights}
        assert (cut.precision, cut.recall) == pytest.approx((precision_score(**given), recall_score(**given)))
        assert cut.lift == pytest.approx(cut.precision / truth.mean(truth.y))


def test_the_command_explains_a_blend_and_its_export_alike(finished, monkeypatch, stagewise):
    monkeypatch.chdir(finished.root)
    rows = pd.read_csv("data/raw/test.csv")[:30]
    rows.to_csv("new.csv", index=False)
    assert "that Survived is 1" in stagewise("explain", "new.csv", "-o", "out.csv", "--model", "blend")
    found, model = pd.read_csv("out.csv"), api.load(".", model="blend")
    assert list(found) == ["PassengerId", "baseline", "Age", "Fare", "SibSp", "Parch", "Pclass", "Sex", "Embarked"]
    chances = model.predict(rows, probabilities=True)
    assert found.iloc[:, 1:].sum(axis=1).to_numpy() == pytest.approx(chances["1"])
    assert ((found["Sex"] > 0) == (rows["Sex"] == "female")).all()
    pd.testing.assert_frame_equal(model.explain(rows[5:8]), found[5:8], check_dtype=False)
    assert model.explain(rows, label=0)["Sex"].to_numpy() == pytest.approx(-found["Sex"])

    stagewise("export", "-o", "model.zip", "--model", "blend")
    stagewise("explain", "new.csv", "-o", "exported.csv", "--model", "model.zip")
    assert Path("exported.csv").read_bytes() == Path("out.csv").read_bytes()
    assert "knows no class 'dead'" in stagewise("explain", "new.csv", "-o", "out.csv", "--label", "dead", status=2)
    assert "overwrite" in stagewise("explain", "new.csv", "-o", "results/submission.csv", status=2)


OWN_CODE = """
from sklearn.base import BaseEstimator, TransformerMixin

def add(frame):
    return frame.assign(twice=2 * frame["x1"])

class Square(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return (X[["x1"]] ** 2).rename(columns={"x1": "square"})
"""


@pytest.mark.parametrize("classes", [(), ("a", "b", "c")])
def test_every_sort_of_column_and_model_is_explained(here, stagewise, classes):
    train = table(200, classes).rename(columns={"x2": "baseline", "sex": "=sex"})
    train["day"] = pd.date_range("2024-01-01", periods=200).astype(str)
    train["note"] = np.where(train["x1"] > 0, "quite large, ", "rather small, ") + (train["id"] % 7).astype(str)
    (here / "src").mkdir()
    (here / "src/mine.py").write_text(OWN_CODE)
    features = {"continuous": ["x1", "baseline", "twice"], "categorical": ["=sex"], "dates": ["day"], "text": ["note"]}
    estimator = f"sklearn.neighbors.KNeighbors{'Classifier' if classes else 'Regressor'}"
    models = {"near": {"estimator": estimator}, "ridge": {"kind": "ridge", "grid": {}}, "stack": {"kind": "stacking"}}
    here.prepare(
        train,
        features=features | {"function": "mine.add"},
        preprocess={"transformer": "mine.Square"},
        search={"metric": "log_loss" if classes else "rmsle", "folds": 2},
        submit={"model": "stack"},
        models=models,
    ).run_steps()
    assert "Why stack predicts" in (here / "results/report.html").read_text()
    model, rows = api.load("."), train[:10].drop(columns="y")
    found = model.explain(rows)
    columns = ["baseline", "x1", "baseline (column)", "twice", "=sex", "day", "note"]
    assert list(found) == ["id", *(["y"] if classes else []), *columns] and found["note"].abs().max() > 0
    predicted = model.predict(rows).drop(columns="id")
    assert found[columns].sum(axis=1).to_numpy() == pytest.approx(predicted.max(axis=1))
    assert not classes or list(found["y"]) == list(predicted.idxmax(axis=1))
    rows.to_csv("new.csv", index=False)
    stagewise("explain", "new.csv", "-o", "out.csv")
    assert ",'=sex," in Path("out.csv").read_text()


@pytest.mark.parametrize("name", ["format-1", "format-1-text"])
def test_a_model_of_the_first_format_is_explained(here, name):
    zipfile.ZipFile(Path(__file__).with_name("released") / f"{name}.zip").extractall(here.root)
    model, rows = api.load(".", model="blend"), pd.read_csv("data/raw/test.csv")[:10]
    with pytest.warns(UserWarning, match="baseline comes from these rows"):
        total = model.explain(rows).loc[:, "baseline":].sum(axis=1)
    target = model.schema.target
    predicted = model.predict(rows, probabilities=bool(target.classes) or None)
    assert total.to_numpy() == pytest.approx(
        predicted[target.classes[target.positive] if target.classes else target.name]
    )
