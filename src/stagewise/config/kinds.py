"""Every kind of model: its estimator per task, its default grid and what its candidates share.

Classes are named by import path, so that reading params loads no learning library.
"""

from dataclasses import dataclass, field
from typing import Any

from stagewise.core.tasks import Task

Grid = dict[str, list[Any]]

ADAPTERS = "stagewise.learning.adapters"
COMBINERS = "stagewise.learning.combiners"


@dataclass(frozen=True)
class Form:
    """What a kind is for one task."""

    estimator: str
    grid: Grid = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)
    preprocess: dict[str, Any] = field(default_factory=dict)
    base: str | None = None  # the kind it wraps, unless the entry names another


@dataclass(frozen=True)
class Kind:
    classification: Form | None
    regression: Form | None
    adapter: str = f"{ADAPTERS}.plain.Adapter"
    sharing: str = f"{ADAPTERS}.plain.Sharing"  # of work between a search's candidates
    staged: bool = False
    combiner: bool = False
    rejects: bool = False  # leaves some rows unanswered, so it is never submitted and never a member
    native: bool = False  # takes categories as they are
    monotone: bool = False  # can be held to a direction in some columns
    extra: str | None = None  # of Stagewise, which installs its library
    keywords: tuple[str, ...] = ()  # parameters that the estimator takes but does not list

    def form(self, task: Task) -> Form | None:
        return self.classification if task == "classification" else self.regression


def _both(stem: str, grid: Grid | None = None, **options: Any) -> tuple[Form, Form]:
    return Form(f"{stem}Classifier", grid or {}, **options), Form(f"{stem}Regressor", grid or {}, **options)


def _combiner(name: str, *, regression: bool = False, rejects: bool = False) -> Kind:
    form = Form(f"{COMBINERS}.{name}")
    return Kind(form, form if regression else None, combiner=True, rejects=rejects)


_COSTS = [0.01, 0.1, 1.0, 10.0, 100.0]
_FOREST: Grid = {
    "n_estimators": [25, 50, 100, 200],
    "min_samples_leaf": [1, 4],
    "max_features": ["log2", 0.5],
}
_ROUNDS = [25, 50, 100, 200]
_RATES = [0.03, 0.1]
_NETWORK = "stagewise.learning.network.estimator.Network"
_NETWORK_ROUNDS: Grid = {"rounds": [1, 2, 3, 5, 7, 10]}
_UNIT_TARGET = {"target": "standard"}  # C and epsilon are in the target's units
_TREES: dict[str, Any] = {"sharing": f"{ADAPTERS}.trees.TreeSharing"}
_FORESTS = f"{ADAPTERS}.forests.ForestAdapter", f"{ADAPTERS}.forests.ForestSharing"
_STAGES = f"{ADAPTERS}.staged.StagedSharing"

KINDS: dict[str, Kind] = {
    "stump": Kind(
        Form(
            "sklearn.tree.DecisionTreeClassifier",
            fixed={"max_depth": 1, "criterion": "entropy", "class_weight": "balanced"},
        ),
        Form("sklearn.tree.DecisionTreeRegressor", fixed={"max_depth": 1}),
        **_TREES,
    ),
    "decision_tree": Kind(
        *_both("sklearn.tree.DecisionTree", {"max_depth": [3, 5, 8, None], "min_samples_leaf": [1, 5, 20]}),
        **_TREES,
    ),
    "naive_bayes": Kind(Form("sklearn.naive_bayes.GaussianNB", {"var_smoothing": [1e-9, 1e-6, 1e-3, 0.1]}), None),
    "perceptron": Kind(
        Form("sklearn.linear_model.Perceptron", {"penalty": ["l2", "l1"], "alpha": [1e-6, 1e-5, 1e-4, 1e-3]}),
        None,
    ),
    "logistic": Kind(Form("sklearn.linear_model.LogisticRegression", {"C": _COSTS}, {"max_iter": 1000}), None),
    "ridge": Kind(
        Form("sklearn.linear_model.RidgeClassifier", {"alpha": _COSTS}),
        Form("sklearn.linear_model.Ridge", {"alpha": _COSTS}),
    ),
    "linear_svm": Kind(
        Form("sklearn.svm.LinearSVC", {"C": _COSTS}),
        Form("sklearn.svm.LinearSVR", {"C": _COSTS}, {"loss": "squared_epsilon_insensitive"}, _UNIT_TARGET),
    ),
    "rbf_svm": Kind(
        Form("sklearn.svm.SVC", {"C": [0.3, 1.0, 3.0, 10.0], "gamma": ["scale", "auto"]}),
        Form("sklearn.svm.SVR", {"C": [0.3, 1.0, 3.0, 10.0], "gamma": ["scale", "auto"]}, {}, _UNIT_TARGET),
        f"{ADAPTERS}.kernels.KernelAdapter",
        f"{ADAPTERS}.kernels.KernelSharing",
    ),
    "knn": Kind(
        *_both(
            "sklearn.neighbors.KNeighbors",
            {"n_neighbors": [3, 5, 9, 15, 25], "weights": ["uniform", "distance"]},
        ),
        sharing=f"{ADAPTERS}.neighbours.NeighbourSharing",
    ),
    "gaussian_process": Kind(
        *_both("stagewise.learning.gaussian.GaussianProcess", preprocess={"scale": "standard"}),
        f"{ADAPTERS}.gaussian.GaussianAdapter",
    ),
    "mlp": Kind(
        Form("sklearn.neural_network.MLPClassifier", {"alpha": [0.01, 0.1, 1.0]}),
        Form("sklearn.neural_network.MLPRegressor", {"alpha": [0.01, 0.1, 1.0]}, {}, _UNIT_TARGET),
    ),
    "network": Kind(
        Form(f"{_NETWORK}Classifier", _NETWORK_ROUNDS),
        Form(
            f"{_NETWORK}Regressor",
            _NETWORK_ROUNDS,
            {"members": 4, "depth": 3, "dropout": 0, "flip": False, "learning_rate": 0.01, "embedding_rate": 1},
        ),
        f"{ADAPTERS}.network.NetworkAdapter",
        _STAGES,
        staged=True,
    ),
    "bagging": Kind(
        *_both(
            "sklearn.ensemble.Bagging",
            {"n_estimators": [10, 25, 50, 100], "max_samples": [0.5, 1.0]},
            base="decision_tree",
        ),
        *_FORESTS,
        staged=True,
    ),
    "random_forest": Kind(*_both("sklearn.ensemble.RandomForest", _FOREST), *_FORESTS, staged=True),
    "extra_trees": Kind(*_both("sklearn.ensemble.ExtraTrees", _FOREST), *_FORESTS, staged=True),
    "adaboost": Kind(
        *_both(
            "sklearn.ensemble.AdaBoost",
            {"n_estimators": _ROUNDS, "learning_rate": [0.1, 0.5], "estimator__max_depth": [1, 3]},
            base="decision_tree",
        ),
        f"{ADAPTERS}.adaboost.AdaBoostAdapter",
        f"{ADAPTERS}.adaboost.AdaBoostSharing",
        staged=True,
    ),
    "gbdt": Kind(
        *_both(
            "sklearn.ensemble.GradientBoosting",
            {"n_estimators": _ROUNDS, "learning_rate": _RATES, "max_depth": [2, 4]},
        ),
        f"{ADAPTERS}.gradient.GradientAdapter",
        f"{ADAPTERS}.gradient.GradientSharing",
        staged=True,
    ),
    "hist_gbdt": Kind(
        *_both(
            "sklearn.ensemble.HistGradientBoosting",
            {"max_iter": _ROUNDS, "learning_rate": _RATES, "max_leaf_nodes": [7, 31]},
        ),
        f"{ADAPTERS}.gradient.HistogramAdapter",
        _STAGES,
        staged=True,
        native=True,
        monotone=True,
    ),
    "xgboost": Kind(
        *_both("xgboost.XGB", {"n_estimators": _ROUNDS, "learning_rate": _RATES, "max_depth": [3, 6]}),
        f"{ADAPTERS}.xgboost.XGBoostAdapter",
        f"{ADAPTERS}.xgboost.XGBoostSharing",
        staged=True,
        native=True,
        monotone=True,
        keywords=(
            *(
                "alpha",
                "eta",
                "lambda",
                "min_split_loss",
                "seed",
                "quantile_alpha",
                "huber_slope",
                "tweedie_variance_power",
            ),
            *(
                "rate_drop",
                "skip_drop",
                "one_drop",
                "sample_type",
                "normalize_type",
                "updater",
                "feature_selector",
                "top_k",
            ),
        ),
    ),
    "lightgbm": Kind(
        *_both(
            "lightgbm.LGBM",
            {"n_estimators": _ROUNDS, "learning_rate": _RATES, "num_leaves": [7, 31]},
            # Left to itself, LightGBM picks its histogram layout by timing both.
            fixed={"verbose": -1, "deterministic": True, "force_col_wise": True},
        ),
        f"{ADAPTERS}.lightgbm.LightGBMAdapter",
        _STAGES,
        staged=True,
        native=True,
        monotone=True,
    ),
    "catboost": Kind(
        *_both(
            "catboost.CatBoost",
            {"iterations": [50, 100, 200, 400], "depth": [4, 6]},
            fixed={"learning_rate": 0.08},
            preprocess={"encode": "native"},
        ),
        f"{ADAPTERS}.catboost.CatBoostAdapter",
        _STAGES,
        staged=True,
        native=True,
        monotone=True,
        extra="catboost",
    ),
    "custom": Kind(Form(""), Form(""), native=True),
    "average": _combiner("Average", regression=True),
    "weighted_average": _combiner("WeightedAverage", regression=True),
    "majority_vote": _combiner("MajorityVote", rejects=True),
    "plurality_vote": _combiner("PluralityVote"),
    "weighted_vote": _combiner("WeightedVote"),
    "stacking": Kind(
        Form(f"{COMBINERS}.Stacking", base="logistic"),
        Form(f"{COMBINERS}.Stacking", base="ridge"),
        combiner=True,
    ),
}
