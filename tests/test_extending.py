"""The second day: other libraries' estimators, metrics and transformers, extra rows, adaptive search and intervals."""

import shutil

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn import metrics

import stagewise as api
from stagewise.config.recipes import ADAPTIVE_SEARCH
from stagewise.core.errors import StagewiseError
from stagewise.core.imports import import_object
from stagewise.search.cache import ScoreCache

from projects import Project, blocks, table
from test_search import Case, random_data

MINE = """
import numpy as np, pandas as pd, skrub, xgboost
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import fbeta_score, make_scorer, mean_squared_error

class Wrapper(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_, self.classes_ = xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, y), np.unique(y)
        return self
    def predict_proba(self, X):
        return self.inner_.predict_proba(X)
    def predict(self, X):
        return self.inner_.predict(X)

class Named(HistGradientBoostingClassifier):
    def fit(self, X, y):
        assert list(X) == ["x1", "x2", "sex"] and list(X["sex"].cat.categories) == ["F", "M"]
        return super().fit(X, y)

class TargetMeans(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.means_ = y.groupby(X["shop"]).mean()
        return self
    def transform(self, X):
        return X.assign(mean=X["shop"].map(self.means_))

def squashed():
    return skrub.ApplyToCols(skrub.SquashingScaler(), cols=["x1"], rename_columns="{} squashed")

def profit(y_true, y_pred):
    return np.where(y_pred == "a", np.where(y_true == "a", 1, -9), 0).mean()

def error(y_true, y_pred):
    return np.mean(y_true != y_pred)

f2 = make_scorer(fbeta_score, beta=2, pos_label="a")
"""
LINEAR = {"kind": "logistic", "grid": {}}


@pytest.fixture
def own(here):
    (here / "src").mkdir()
    (here / "src/mine.py").write_text(MINE)
    return here


def check_whole(project, stagewise, *models):
    """Run every step, then check that an export of each model gives its submission."""
    project.run_steps()
    for name in models:
        stagewise("export", "-o", "model.zip", "--model", name)
        stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", "model.zip")
        assert (project / "out.csv").read_bytes() == (project / f"results/models/{name}/submission.csv").read_bytes()
    return project.json("results/metrics.json")


def test_other_libraries_estimators(own, stagewise):
    models = {
        "cat": {"estimator": "catboost.CatBoostClassifier", "fixed": {"iterations": 20}, "grid": {"depth": [2, 3]}},
        "wrapper": {"estimator": "mine.Wrapper", "trusted": ["xgboost"]},
        "named": {"estimator": "mine.Named", "fixed": {"max_iter": 10}, "preprocess": {"encode": "native"}},
        "light": {"estimator": "lightgbm.LGBMClassifier", "fixed": {"verbose": -1, "max_bin": 15}},
        "blend": {"kind": "stacking"},
    }
    own.prepare(table(), table(seed=1), models=models, search={"metric": "roc_auc", "folds": 2})
    assert all(score["cv"] > 0.7 for score in check_whole(own, stagewise, "blend").values())
    assert not (own / "catboost_info").exists()


def test_a_model_that_cannot_be_saved_is_refused_before_any_job_and_by_a_dry_run(unrun):
    (unrun / "src/mine.py").write_text(MINE)
    unrun.edit(lambda params: params["models"].update(wrapper={"estimator": "mine.Wrapper"}))
    for arguments in (["-n"], []):
        assert "list the package under the model's `trusted`" in unrun.snakemake(*arguments, ok=False).splitlines()[-1]
    assert not (unrun / "data/processed").exists()


@pytest.mark.parametrize("classes", [(), ("a", "b"), ("a", "b", "c")])
def test_early_stopping_and_native_parameters(here, stagewise, classes):
    stopping = {"learning_rate": 0.5, "early_stopping_rounds": 3}
    models = {
        kind: {"kind": kind, "fixed": stopping | {size: 100_000}, "grid": {}}
        for kind, size in (("xgboost", "n_estimators"), ("lightgbm", "n_estimators"), ("catboost", "iterations"))
    }
    if not classes:
        models["high"] = {"kind": "lightgbm", "fixed": {"objective": "quantile", "alpha": 0.9, "min_data_in_leaf": 9}}
        models["huber"] = {"kind": "xgboost", "fixed": {"objective": "reg:quantileerror", "quantile_alpha": 0.9}}
    train = table(400, classes=classes, noise=0.3).assign(day=np.arange(400), w=2.0)
    options = {"search": {"metric": "log_loss" if classes else "r2", "folds": 2}, "split": {"time": "day"}}
    here.prepare(
        train,
        train,
        models=models,
        data={"weight": "w"},
        features={"continuous": ["x1", "x2"], "categorical": ["sex"]},
        **options,
    )
    check_whole(here, stagewise, "xgboost", "lightgbm", "catboost")
    for name in ("xgboost", "lightgbm", "catboost"):
        assert (here / f"results/models/{name}/model.zip").stat().st_size < 2e6
        holdout = here.json(f"results/models/{name}/metrics.json")["holdout"]
        assert holdout.get("r2", holdout.get("roc_auc")) > 0.6
    for name in models.keys() & {"high", "huber"}:
        assert (pd.read_csv(f"results/models/{name}/submission.csv")["y"] > train["y"]).mean() > 0.7


@pytest.mark.parametrize("kind", ["hist_gbdt", "xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("positive", ["a", "b", None])
def test_monotone(here, kind, positive):
    grid = {{"hist_gbdt": "max_iter", "catboost": "iterations"}.get(kind, "n_estimators"): [30]}
    models = {"it": {"kind": kind, "grid": grid, "monotone": {"x2": 1 if positive == "a" else -1}}}
    options = {"data": {"positive": positive}, "search": {"metric": "roc_auc" if positive else "rmse", "folds": 2}}
    here.prepare(table(classes=("a", "b") if positive else ()), models=models, **options).run_steps("refit_it")
    rows = pd.DataFrame({"x1": 0.1, "x2": np.linspace(-2, 2, 30), "sex": "F"})
    with pytest.warns(UserWarning, match="moved"):
        steps = np.diff(api.load(".", model="it").predict(rows)["y"]) * (1 if positive == "a" else -1)
    assert steps.min() >= 0 and steps.max() > 0


@pytest.mark.parametrize(
    ("name", "classes", "reference"),
    [
        ("average_precision", "ab", lambda y, rows: metrics.average_precision_score(y == "a", rows["a"])),
        ("neg_brier_score", "ab", lambda y, rows: metrics.brier_score_loss(y == "a", rows["a"])),
        ("roc_auc_ovo", "abc", lambda y, rows: metrics.roc_auc_score(y, rows[[*"abc"]], multi_class="ovo")),
        ("mcc", "abc", metrics.matthews_corrcoef),
        ("jaccard", "ab", lambda y, labels: metrics.jaccard_score(y, labels, pos_label="a")),
        (
            "quadratic_kappa",
            (1, 2, 3, 4),
            lambda y, labels: metrics.cohen_kappa_score(y.astype(int), labels, weights="quadratic"),
        ),
        ("mine.f2", "ab", lambda y, labels: metrics.fbeta_score(y, labels, beta=2, pos_label="a")),
        ("mape", (), metrics.mean_absolute_percentage_error),
        ("pinball_0.9", (), lambda y, values: metrics.mean_pinball_loss(y, values, alpha=0.9)),
        ("neg_median_absolute_error", (), metrics.median_absolute_error),
    ],
)
def test_a_metric_equals_scikit_learn_through_every_step(own, stagewise, name, classes, reference):
    train = table(classes=tuple(classes))
    models = {
        "svm": {"kind": "linear_svm", "grid": {}},
        "stump": {"kind": "stump"},
        "blend": {"kind": "weighted_average", "fixed": {"rounds": 5}},
    }
    data = {"task": "classification" if classes else "regression", "positive": "a" if len(classes) == 2 else None}
    own.prepare(train, train, data=data, models=models, search={"metric": name, "folds": 2})
    check_whole(own, stagewise, "blend")
    by_chances = name in ("average_precision", "neg_brier_score", "roc_auc_ovo")
    predicted = api.load("model.zip").predict(train, probabilities=by_chances or None)
    expected = reference(train["y"], predicted if by_chances else predicted["y"])
    assert own.json("results/models/blend/metrics.json")["full"][name] == pytest.approx(expected)
    assert f"{expected:.4f}" in stagewise("evaluate", "data/raw/train.csv", "--model", "model.zip").splitlines()[2]


def test_the_threshold_serves_the_metric_or_is_set_by_hand(own):
    def threshold(metric, **params):
        search = {"metric": metric, "tune_threshold": True}
        own.prepare(
            table(900), data={"task": "classification", "positive": "a"}, models={"it": LINEAR}, search=search, **params
        )
        own.run_steps("refit_it")
        return own.json("results/models/it/chosen.json")["finish"]["threshold"]

    assert threshold("mine.profit") > 0.7 and threshold("mine.f2") < 0.4
    assert threshold("mine.profit", submit={"threshold": 0.2}) == 0.2
    model, rows = api.load(".", model="it"), table(seed=1)
    assert ((model.predict(rows, probabilities=True)["a"] > 0.2) == (model.predict(rows)["y"] == "a")).all()
    own.edit(lambda params: params["search"].update(metric="mine.error"))
    with pytest.raises(StagewiseError, match="greater_is_better=False"):
        own.run_steps("survey")


def test_the_blend_serves_the_metric(here):
    high = {"kind": "lightgbm", "fixed": {"objective": "quantile", "alpha": 0.9, "num_leaves": 4}, "grid": {}}
    models = {"high": high, "mean": {"kind": "ridge", "grid": {}}, "blend": {"kind": "weighted_average"}}
    for metric, heavier in (("pinball_0.9", "high"), ("rmse", "mean")):
        here.prepare(table(600, classes=()), models=models, search={"metric": metric}).run_steps("evaluate_blend")
        assert here.json("results/models/blend/notes.json")["shares"][heavier] > 0.6


@pytest.mark.parametrize(("by_shop", "auc"), [(True, 1.0), (False, 0.5)])
def test_a_transformer_learns_inside_each_fold_and_leaks_nothing(own, stagewise, by_shop, auc):
    random = np.random.default_rng(0)
    shops = random.integers(200, size=3000)
    train = pd.DataFrame({"shop": shops, "y": random.integers(2, size=3000)[shops if by_shop else slice(None)]})
    own.prepare(
        train,
        train,
        models={"it": LINEAR},
        preprocess={"transformer": "mine.TargetMeans"},
        search={"metric": "roc_auc"},
    )
    scores = check_whole(own, stagewise, "it")["it"]
    assert [scores["cv"], scores["holdout"]] == pytest.approx([auc, auc], abs=0.05)


@pytest.mark.parametrize("path", ["skrub.TableVectorizer", "mine.squashed"])
def test_a_transformer_of_skrubs(own, stagewise, path):
    models = {"it": LINEAR | {"preprocess": {"transformer": path}}, "plain": LINEAR}
    if path.startswith("mine"):
        models["it"]["trusted"] = ["skrub"]
    own.prepare(table(), table(seed=1), models=models, search={"metric": "log_loss", "folds": 2})
    scores = check_whole(own, stagewise, "it")
    assert scores["plain"]["cv"] != scores["it"]["cv"] < 0.6


def test_extra_rows_are_trained_on_and_never_scored(here, stagewise, capsys):
    train, options = (
        table(60, classes=()),
        {"models": {"it": {"kind": "knn", "grid": {}}}, "search": {"metric": "rmse"}},
    )
    alone = check_whole(here.prepare(train, train, **options), stagewise)["it"]
    folds = pd.read_parquet("results/models/it/out_of_fold.parquet")[["id", "fold"]]
    pd.concat([table(2000, classes=(), seed=1, noise=0), train]).drop(columns="id").to_csv(
        "more.csv", index=False, sep=";"
    )
    here.prepare(train, train, data={"extra": ["more.csv"]}, **options).run_steps()
    assert "Left out 60 extra rows that are copies" in capsys.readouterr().out
    assert pd.read_parquet("results/models/it/out_of_fold.parquet")[["id", "fold"]].equals(folds)
    assert 0.7 * alone["cv"] < check_whole(here, stagewise, "it")["it"]["cv"] < alone["cv"]
    table(9, classes=(), seed=1).to_csv("more.csv", index=False)
    with pytest.raises(StagewiseError, match="learn from their future"):
        here.prepare(train, data={"extra": ["more.csv"]}, split={"time": "id"}, **options).run_steps("clean")


RANGES = {
    "learning_rate": {"low": 0.001, "high": 1.0, "log": True},
    "max_depth": {"low": 1, "high": 5},
    "n_estimators": [3, 9],
}


def test_an_adaptive_search_is_repeatable_shares_sizes_and_grows(tmp_path):
    def search(trials, **options):
        case = Case(random_data(2, 0), "rmse", kind="xgboost", grid=RANGES, trials=trials)
        found = import_object(ADAPTIVE_SEARCH)(
            case.data, case.splits, case.entry.recipe, case.entry.space, "rmse", **options
        )
        return found.run(), found.computed

    (short, first), (grown, more) = search(10, cache=ScoreCache(tmp_path)), search(22, cache=ScoreCache(tmp_path))
    assert (first, more) == (10 * 2 * 3, 12 * 2 * 3) and grown.candidates[:20] == short.candidates
    afresh, _ = search(22, workers=2)
    assert afresh.candidates == grown.candidates and afresh.table("valid").tobytes() == grown.table("valid").tobytes()
    losses = grown.table("valid").mean(axis=1)
    assert np.median(losses[-16:]) < np.median(losses[:16])


def test_ranges_run_to_the_report_and_show_in_dvc(finished):
    finished.run("dvc", "repro")
    finished.commit("A")
    depths = {"kind": "decision_tree", "grid": {"max_depth": {"low": 1, "high": 9, "log": True}}}
    finished.edit(lambda params: params["models"].update(tree=depths | {"trials": 5}, drawn=depths | {"sample": 3}))
    finished.run("dvc", "repro")
    assert "models.tree.trials" in finished.run("dvc", "params", "diff")
    assert len(finished.csv("results/models/drawn/search.csv")) == 3
    finished.edit(lambda params: params["models"]["tree"].pop("trials"))
    assert "needs a budget" in finished.snakemake(ok=False)


def test_intervals_cover_and_widen_where_the_model_is_less_sure(here, stagewise):
    def rows(count, seed):
        noise = np.random.default_rng(seed + 9).normal(size=count)
        return table(count, classes=(), seed=seed).assign(
            y=lambda each: each["x1"] + noise * np.where(each["sex"] == "F", 3, 0.5)
        )

    models, new = {"linear": {"kind": "ridge", "grid": {}}, "blend": {"kind": "average"}}, rows(4000, 1)
    here.prepare(rows(2000, 0), new, models=models, search={"metric": "rmse"}).run_steps("refit_blend")
    stagewise("export", "-o", "model.zip", "--model", "blend")
    for coverage in (0.5, 0.9):
        stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", "model.zip", "--interval", coverage)
        out = pd.read_csv("out.csv")
        assert list(out) == ["id", "y", "lower", "upper"]
        assert new["y"].between(out["lower"], out["upper"]).mean() == pytest.approx(coverage, abs=0.035)
        widths = (out["upper"] - out["lower"]).groupby(new["sex"]).mean()
        assert widths["F"] > 2 * widths["M"]
    assert "too few" in stagewise(
        "predict", "data/raw/test.csv", "-o", "out.csv", "--model", "model.zip", "--interval", 0.9999, status=2
    )


@pytest.mark.slow
def test_the_house_prices_walk_through(shared_data, tmp_path):
    rows = pd.read_csv(shared_data / "house-prices/train.csv", dtype=str, keep_default_na=False)
    rows[:1200].to_csv(tmp_path / "train.csv", index=False)
    shutil.copy(shared_data / "house-prices/test.csv", tmp_path)
    start, finish = blocks("improving.md", "sh")
    Project(tmp_path).run("sh", "-ec", start)
    project = Project(tmp_path / "houses")
    before = project.json("results/metrics.json")["blend"]["cv"]
    rows[1200:].to_csv(project / "data/raw/more.csv", index=False)
    (project / "src/mine.py").write_text(*blocks("improving.md", "python"))
    for text in blocks("improving.md", "yaml"):
        for section, keys in YAML(typ="safe").load(text).items():
            project.edit(lambda params, section=section, keys=keys: params[section].update(keys))
    project.run("sh", "-ec", finish)
    assert project.json("results/metrics.json")["blend"]["cv"] < before
    ranges = pd.read_csv(project / "ranges.csv")
    assert ranges["SalePrice"].between(ranges["lower"], ranges["upper"]).all()
