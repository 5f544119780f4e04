"""Every shortcut gives the scores of a leak-free GridSearchCV, checked against the live library."""

import random
import warnings
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, ParameterGrid, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from stagewise.config.kinds import KINDS
from stagewise.config.params import Params, Split
from stagewise.config.recipes import resolve
from stagewise.core.errors import StagewiseError
from stagewise.dataset.schema import Feature, Target
from stagewise.dataset.splitters import make_splits
from stagewise.dataset.table import Dataset
from stagewise.learning.estimators import build
from stagewise.learning.preprocess import make_preprocessor
from stagewise.search.cache import ScoreCache
from stagewise.search.grid import GridSearch

TREE = {
    "min_samples_leaf": [1, 4, 0.1],
    "min_samples_split": [2, 8, 5],
    "max_features": [0.5, 0.55, "sqrt", "log2", None, 1, 1.0],
}
SIZES = {"n_estimators": [1, 4, 9]}
SPLITS = {"estimator__min_samples_split": [12, 2, 5, 6, 30], "estimator__max_features": [2], "learning_rate": [0.1]}
SMALL = {"network": {"pace": 0.1, "width": 8}}
OPTIONS = {
    "decision_tree": TREE | {"max_depth": [2, None], "ccp_alpha": [0.0, 0.01]},
    "random_forest": SIZES | TREE | {"bootstrap": [True, False]},
    "extra_trees": SIZES | TREE,
    "bagging": SIZES
    | {"max_samples": [0.3, 1.0], "max_features": [0.6, 1.0], "estimator__max_features": [0.5, 0.6, 3]},
    "adaboost": SIZES
    | {f"estimator__{key}": values for key, values in TREE.items()}
    | {"learning_rate": [0.1, 1, 2.5], "estimator__max_depth": [1, 3, None]},
    "gbdt": SIZES | TREE | {"subsample": [0.7, 1.0], "n_iter_no_change": [None, 1]},
    "hist_gbdt": {
        "max_iter": [1, 4, 9],
        "min_samples_leaf": [3, 20],
        "max_features": [0.5, 1.0],
        "early_stopping": [True, False],
    },
    "xgboost": SIZES
    | {
        "subsample": [0.7, 1.0],
        "colsample_bytree": [0.5, 1.0],
        "max_bin": [8, 256],
        "num_parallel_tree": [1, 2],
        "tree_method": ["hist", "exact"],
    },
    "lightgbm": SIZES
    | {
        "min_child_samples": [3, 20],
        "colsample_bytree": [0.5, 1.0],
        "extra_trees": [True, False],
        "boosting_type": ["gbdt", "dart"],
    },
    "catboost": {"iterations": [1, 4, 9], "depth": [1, 3], "l2_leaf_reg": [1, 9]},
    "network": {"rounds": [1, 2, 4], "dropout": [0, 0.5], "members": [1, 3], "bins": [2, 5]},
    "knn": {"n_neighbors": [1, 2, 7, 50], "weights": ["uniform", "distance"], "p": [1, 2], "leaf_size": [5, 30]},
    "rbf_svm": {"C": [0.1, 1, 20], "gamma": ["scale", "auto", 2.0], "shrinking": [True, False]},
    "ridge": {"alpha": [0.1, 10]},
    "logistic": {"C": [0.1, 10]},
}


def random_data(seed, classes, rows=130):
    """Return a table with gaps and, for odd seeds, many tied rows; and for some, more than 15 encoded columns."""
    generator = np.random.default_rng(seed)
    levels = 20 if seed % 3 == 0 else 3
    X = np.column_stack(
        [generator.normal(size=(rows, 2)), generator.integers(4, size=rows), generator.integers(levels, size=rows)]
    )
    signal = X[:, 0] + X[:, 1] * X[:, 2] / 2 + X[:, 3] % 2 + generator.normal(size=rows)
    X = X.round() if seed % 2 else X
    X[generator.random(X.shape) < 0.05] = np.nan
    y = signal.argsort().argsort() * classes // rows if classes else np.exp(signal / 3)
    roles = ("continuous", "continuous", "discrete", "categorical")
    features = [
        Feature(name=f"x{i}", source=f"x{i}", role=role, levels=list(map(str, range(levels))) * (i == 3))
        for i, role in enumerate(roles)
    ]
    task = "classification" if classes else "regression"
    target = Target(name="y", task=task, classes=list(map(str, range(classes))), positive=1 if classes == 2 else None)
    return Dataset(X, y, features, target)


class Case:
    def __init__(self, data, metric, folds=3, **entry):
        self.data, self.metric = data, metric
        params = Params(data={"train": "", "target": "y"}, features={}, models={"model": entry})
        self.entry = resolve("model", params, data.target.task, metric)
        self.splits = make_splits(data.y, data.target, None, Split(holdout=0.1), folds=folds, repeats=1, seed=0)

    def search(self, **options):
        return GridSearch(self.data, self.splits, self.entry.recipe, self.entry.space, self.metric, **options)

    def reference(self, preprocessor=None):
        preprocessor = preprocessor or make_column_transformer(
            (make_pipeline(SimpleImputer(), MinMaxScaler()), [0, 1]),
            (make_pipeline(SimpleImputer(strategy="most_frequent"), MinMaxScaler()), [2]),
            (
                make_pipeline(
                    SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore", sparse_output=False)
                ),
                [3],
            ),
        )
        model, prefix = (
            Pipeline([("prepare", preprocessor), ("model", build(self.entry.recipe, {}, self.data.target))]),
            "model__",
        )
        if self.metric == "rmsle":
            model = TransformedTargetRegressor(model, func=np.log1p, inverse_func=lambda y: np.expm1(np.maximum(y, 0)))
            prefix = "regressor__model__"
        many = len(self.data.target.classes) > 2
        names = {
            "log_loss": "neg_log_loss",
            "rmse": "neg_root_mean_squared_error",
            "mae": "neg_mean_absolute_error",
            "rmsle": "neg_root_mean_squared_log_error",
        } | (
            {"roc_auc": "roc_auc_ovr", "f1": "f1_macro", "recall": "recall_macro", "precision": "precision_macro"}
            if many
            else {}
        )
        grids = [{prefix + key: values for key, values in grid.items()} for grid in self.entry.space.grids]
        folds = [(self.splits.fitting(fold), self.splits.validating(fold)) for fold in range(len(self.splits))]
        options = {
            "scoring": names.get(self.metric, self.metric),
            "cv": folds,
            "return_train_score": True,
            "refit": False,
        }
        if (self.entry.recipe.kind, self.metric, many) == ("lightgbm", "roc_auc", False):
            # Its margins tell apart pure leaves by their last bit, which its probabilities do not.
            options["scoring"] = make_scorer(roc_auc_score, response_method="predict_proba")
        sample = self.entry.space.sample
        search = (
            RandomizedSearchCV(model, grids, n_iter=sample, random_state=2, **options)
            if sample
            else GridSearchCV(model, grids, **options)
        )
        with warnings.catch_warnings(action="ignore"):
            return search.fit(self.data.X, self.data.y).cv_results_

    def assert_equal_to_the_library(self, preprocessor=None):
        scores, expected = self.search().run(), self.reference(preprocessor)
        tolerance = 1e-6 if self.entry.recipe.kind == "xgboost" else 1e-9  # it predicts in single precision
        for ours, theirs in (("valid", "test"), ("train", "train")):
            table = np.column_stack([expected[f"split{fold}_{theirs}_score"] for fold in range(len(self.splits))])
            np.testing.assert_allclose(scores.metric.sign * scores.table(ours), table, rtol=tolerance, atol=tolerance)
        if self.metric == "accuracy":
            assert scores.ranks().tolist() == expected["rank_test_score"].tolist()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", OPTIONS)
def test_random_tables_grids_tasks_and_metrics(kind, seed):
    if kind == "catboost" and not find_spec("catboost"):
        pytest.skip("the catboost extra is not installed")
    chance = random.Random(f"{kind} {seed}")
    classes = (2, 0, 3, 2, 0, 4)[seed] if KINDS[kind].regression else 2 + seed % 2
    metrics = (
        ["accuracy", "balanced_accuracy", "f1", "precision", "recall"] if classes else ["rmse", "rmsle", "mae", "r2"]
    )
    margins_only = kind in ("rbf_svm", "ridge")
    metrics += ["roc_auc"] * 3 * (classes == 2 or (classes > 2 and not margins_only)) + ["log_loss"] * 2 * bool(
        classes and not margins_only
    )
    first, *others = OPTIONS[kind]
    grid = {first: OPTIONS[kind][first]} | {
        key: chance.sample(OPTIONS[kind][key], 2) for key in chance.sample(others, min(2, len(others)))
    }
    Case(
        random_data(seed, classes),
        chance.choice(metrics),
        kind=kind,
        fixed=SMALL.get(kind, {}),
        grid=grid,
        preprocess={"target": "none", "encode": "onehot"},
    ).assert_equal_to_the_library()


@pytest.mark.parametrize(
    ("classes", "metric", "entry"),
    [
        (2, "roc_auc", {"kind": "linear_svm"}),
        (2, "accuracy", {"kind": "perceptron"}),
        (3, "log_loss", {"kind": "naive_bayes"}),
        (2, "roc_auc", {"kind": "bagging", "base": "logistic", "grid": {"n_estimators": [2, 5]}}),
        (3, "log_loss", {"kind": "bagging", "base": "perceptron", "grid": {"n_estimators": [2, 5]}}),
        (4, "log_loss", {"kind": "bagging", "base": "knn", "grid": {"n_estimators": [2, 5], "max_samples": [6]}}),
        (0, "mae", {"kind": "bagging", "base": "ridge", "grid": {"n_estimators": [2, 5]}}),
        (2, "log_loss", {"kind": "adaboost", "base": "naive_bayes", "grid": {"n_estimators": [2, 5]}}),
        (2, "log_loss", {"kind": "adaboost", "fixed": {"estimator__max_depth": 3}, "grid": SIZES | SPLITS}),
        (3, "log_loss", {"kind": "adaboost", "fixed": {"estimator__max_depth": None}, "grid": SIZES | SPLITS}),
        (3, "f1", {"kind": "adaboost", "fixed": {"estimator__class_weight": "balanced"}, "grid": SIZES}),
        (2, "log_loss", {"kind": "gbdt", "grid": SIZES | {"loss": ["exponential"]}}),
        (0, "rmse", {"kind": "hist_gbdt", "grid": {"max_iter": [2, 5], "loss": ["poisson"]}}),
        (2, "accuracy", {"kind": "xgboost", "grid": SIZES | {"booster": ["gbtree", "dart"]}}),
        (
            2,
            "accuracy",
            {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis", "grid": {"tol": [0.1, 1e-4]}},
        ),
        (
            2,
            "accuracy",
            {"kind": "decision_tree", "grid": [{"max_depth": [1, 2]}, {"max_leaf_nodes": [3], "max_depth": [-10, 3]}]},
        ),
        (2, "accuracy", {"kind": "random_forest", "grid": {"n_estimators": [0, 2, 3.5], "min_samples_split": [1, 2]}}),
        (
            2,
            "accuracy",
            {
                "kind": "adaboost",
                "grid": {"learning_rate": [-1, 1], "estimator__max_features": [0.0, 0.01, 1.5], "n_estimators": [3]},
            },
        ),
        (2, "accuracy", {"kind": "decision_tree", "grid": TREE, "sample": 7}),
    ],
)
def test_particular_entries(classes, metric, entry):
    Case(random_data(4, classes), metric, **entry).assert_equal_to_the_library()


@pytest.mark.parametrize("kind", ["adaboost", "xgboost", "lightgbm", "knn", "rbf_svm", "extra_trees"])
def test_target_encoding_is_cross_fitted_for_the_fit_and_plain_for_the_scores(kind):
    data = random_data(6, 2)
    grid = dict([next(iter(OPTIONS[kind].items()))])
    case = Case(data, "roc_auc", kind=kind, grid=grid, preprocess={"encode": "target"})
    case.assert_equal_to_the_library(
        make_preprocessor(case.entry.recipe.preprocess, data.features, data.target, rows=100, seed=2)
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("least", [17, 200])
def test_lightgbm_rounds_that_find_no_split(classes, least):
    data = random_data(2, classes, rows=65)
    data = replace(data, y=(data.y if classes else data.y + 100))
    fixed = {"min_child_samples": least, "subsample": 0.9, "subsample_freq": 1, "colsample_bytree": 0.3}
    Case(
        data, "log_loss" if classes else "rmse", kind="lightgbm", fixed=fixed, grid=SIZES
    ).assert_equal_to_the_library()


@pytest.mark.parametrize("kind", ["adaboost", "random_forest"])
def test_an_untested_scikit_learn_grows_its_own_trees(kind, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "1.99.0")
    monkeypatch.delattr("stagewise.learning.adapters.trees.Grower.grow")
    Case(random_data(4, 2), "log_loss", kind=kind, grid=SIZES).assert_equal_to_the_library()


def test_a_failed_candidate_is_listed_and_never_wins():
    scores = Case(random_data(0, 2), "log_loss", kind="decision_tree", grid={"max_depth": [-10, 3]}).search().run()
    assert scores.winner() == 1
    assert scores.status(0)[0] == "failed" and "max_depth" in scores.status(0)[1]
    with pytest.raises(StagewiseError, match=r"Every candidate failed.*max_depth"):
        Case(random_data(0, 2), "log_loss", kind="decision_tree", grid={"max_depth": [-10]}).search().run().winner()


@pytest.mark.parametrize("kind", ["adaboost", "xgboost", "knn", "rbf_svm", "random_forest", "network"])
def test_a_grown_grid_fits_only_what_is_new_and_gives_the_same_bytes(kind, tmp_path):
    key, values = next(iter(OPTIONS[kind].items()))
    small, grown = (
        Case(random_data(1, 0), "rmse", kind=kind, fixed=SMALL.get(kind, {}), grid={key: each})
        for each in (values[:2], values[:3])
    )
    computed = []
    for case in (small, grown, small):
        search = case.search(cache=ScoreCache(tmp_path))
        scores = search.run()
        computed.append(search.computed)
        afresh = case.search().run()
        assert scores.table("valid").tobytes() == afresh.table("valid").tobytes()
        assert scores.results[0][0].prediction.value.tobytes() == afresh.results[0][0].prediction.value.tobytes()
        assert scores.results[0][0].curve == afresh.results[0][0].curve
    assert computed == [6, 3, 0]


@pytest.mark.parametrize("shards", [2, 7])
def test_shards_cover_the_search_once(shards, tmp_path):
    case = Case(random_data(0, 2), "accuracy", kind="decision_tree", grid=TREE)
    parts = [case.search(cache=ScoreCache(tmp_path)) for _ in range(shards)]
    for number, part in enumerate(parts):
        part.run_shard(number, shards)
    gathered = case.search(cache=ScoreCache(tmp_path))
    assert gathered.run().table("valid").tolist() == case.search().run().table("valid").tolist()
    assert gathered.computed == 0 and sum(part.computed for part in parts) == 3 * len(ParameterGrid(TREE))


@pytest.mark.parametrize("seed", range(3))
def test_racing_drops_most_work_and_keeps_a_winner_near_the_best(seed, tmp_path):
    grid = {"max_depth": list(range(1, 11)), "min_samples_leaf": [1, 2, 4, 8, 16, 32, 64, 100, 150, 200]}
    full, raced = (
        Case(random_data(2 * seed, 2, rows=1500), "roc_auc", 5, kind="decision_tree", grid=grid, racing=each)
        for each in (False, True)
    )
    race = raced.search()
    scores, all_scores = race.run(), full.search(cache=ScoreCache(tmp_path)).run()
    assert race.computed <= 250
    assert [scores.status(place)[0] for place in range(100)].count("dropped") > 50
    best, found = (all_scores.table("valid")[each.winner()] for each in (all_scores, scores))
    assert found.mean() >= best.mean() - best.std(ddof=1) / np.sqrt(5)
    # Scores that a full search left in the cache do not change the race.
    np.testing.assert_array_equal(raced.search(cache=ScoreCache(tmp_path)).run().table("valid"), scores.table("valid"))
