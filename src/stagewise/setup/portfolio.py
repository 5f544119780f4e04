"""The models that `init` writes: a few strong and different ones, sized from the table's shape and the effort."""

import math
from dataclasses import dataclass
from typing import Any

from stagewise.core.scorers import find_metric, quantile_of
from stagewise.learning.preprocess import repeating
from stagewise.setup.infer import Draft
from stagewise.setup.split import HOLDOUT, SEED

Keys = dict[str, Any]

SMALL_ROWS, LARGE_ROWS = 5_000, 200_000
MANY_CLASSES = 8
ID_VALUES = 100  # whole numbers that repeat may be ids, past the range of ages and percentages
MOST_ENCODED = 40  # columns made of such numbers, which are encoded once per class
# The most rows that a kind is fitted on, by effort. Their cost grows faster than the table.
MOST_ROWS = {
    "standard": {"linear": 50_000, "extra_trees": 20_000, "gaussian": 20_000},
    "thorough": {"linear": 200_000, "extra_trees": 50_000, "gaussian": 50_000},
    "quick": {"linear": 20_000},
}
FOR_TREES = {"impute": "none", "scale": "none", "flag_gaps": False}


@dataclass(frozen=True)
class Portfolio:
    preprocess: Keys
    split: Keys
    search: Keys
    models: dict[str, Keys]
    notes: list[str]


@dataclass(frozen=True)
class Shape:
    rows: int
    classes: int
    numeric_ids: bool
    amounts: bool  # a regression of positive values with a long upper tail

    @classmethod
    def of(cls, draft: Draft) -> "Shape":
        y, classes = draft.sample.y, len(draft.target.classes)
        counts = repeating(draft.sample.X, draft.sample.features).values()
        encoded = len(counts) * (classes if classes > 2 else 1)
        ids = any(count > ID_VALUES for count in counts) and encoded <= MOST_ENCODED
        skewed = not classes and ((y - y.mean()) ** 3).mean() > 0.5 * y.std() ** 3
        return cls(draft.rows, classes, ids, bool(skewed and y.min() > 0 and draft.metric != "rmsle"))


def portfolio(draft: Draft, effort: str) -> Portfolio:
    shape = Shape.of(draft)
    models = _boosters(shape, effort) | _others(shape, effort)
    if draft.weight and "extra_trees" in models:  # or a light row gets a leaf of its own, as a heavy one does
        models["extra_trees"]["fixed"]["min_weight_fraction_leaf"] = float(f"{1 / min(shape.rows, 6_000):.2g}")
    if quantile := quantile_of(draft.metric):
        for entry in (each for each in models.values() if each["kind"] == "lightgbm"):
            entry["fixed"] = entry["fixed"] | {"objective": "quantile", "alpha": quantile}
    notes = []
    for name, most in MOST_ROWS[effort].items():
        if name == "gaussian" and shape.rows > LARGE_ROWS:
            del models[name]
            notes.append("No Gaussian process, SVM, nearest neighbours or exact GBDT: too slow on this many rows.")
        elif shape.rows > most:
            models[name]["rows"] = most
            notes.append(f"{name} is fitted on a sample of {most:,} rows, to keep it quick.")
    models["blend"] = {"kind": "weighted_average", "fixed": {"rounds": 20}, "grid": {"resamples": [10, 1]}}
    if shape.classes:
        models["blend"]["fixed"] |= {"calibrate": True, "geometric": 0.5}

    # Four folds fill two or four cores evenly, where a fifth leaves some idle.
    folds = 5 if shape.rows < SMALL_ROWS or (effort == "thorough" and shape.rows <= LARGE_ROWS) else 4
    search: Keys = {"metric": draft.metric, "folds": min(folds, draft.split.most_folds), "seed": 2}
    if effort == "thorough" and shape.rows < SMALL_ROWS and "time" not in draft.split.keys:
        search["repeats"] = 3
    if draft.metric != "accuracy" and find_metric(draft.metric, draft.target.task).tunable and shape.classes == 2:
        search["tune_threshold"] = True
    split = {"holdout": HOLDOUT, "seed": SEED} | draft.split.keys
    preprocess = {"impute": "median", "flag_gaps": True, "scale": "standard", "category_gaps": "level"}
    return Portfolio(preprocess, split, search, models, notes)


def _boosters(shape: Shape, effort: str) -> dict[str, Keys]:
    rate = 0.03 if shape.rows < 3_000 else 0.05 if shape.rows < 12_000 else 0.08
    rounds = 500 if shape.rows <= LARGE_ROWS else 250
    # A round grows a tree per class, so many classes get fewer and larger steps.
    speedup: float = 1 if shape.classes <= 2 else 2 if shape.classes < MANY_CLASSES else 4
    speedup *= {"quick": 2, "standard": 1, "thorough": 0.4}[effort]
    roomy = shape.rows >= 3_000

    def booster(encoding: Keys, speed: float = 1, **fixed: Any) -> Keys:
        step = float(f"{min(rate * speedup**0.8 * speed, 0.3):.2g}")
        sizes = {math.ceil(rounds / speedup * share) for share in (0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.55, 0.75, 1)}
        return {
            "kind": "lightgbm",
            "preprocess": FOR_TREES | encoding,
            "fixed": {"learning_rate": step, "subsample": 0.8, "subsample_freq": 1, "reg_lambda": 1.0} | fixed,
            "grid": {"n_estimators": sorted(sizes)},
        }

    models = {
        "boost": booster({"encode": "native"}, num_leaves=31 if roomy else 15, colsample_bytree=0.6),
        "boost_random": booster(
            {"max_levels": 12}, num_leaves=40 if roomy else 20, min_child_samples=4, extra_trees=True
        ),
    }
    if shape.rows <= LARGE_ROWS and (effort == "thorough" or (effort == "standard" and shape.classes < MANY_CLASSES)):
        models["boost_shallow"] = booster({"encode": "target"}, 1.5, num_leaves=6 if roomy else 4, colsample_bytree=0.5)
        if shape.numeric_ids:
            encoding = FOR_TREES | {"encode": "target", "encode_numbers": True}
            models["boost_ids"] = models["boost_shallow"] | {"preprocess": encoding}
    if shape.amounts and effort != "quick":
        models["boost_log"] = models["boost"] | {"preprocess": FOR_TREES | {"encode": "native", "target": "log"}}
    if effort == "thorough":
        models["boost_deep"] = booster(
            {"encode": "ordinal"}, num_leaves=63 if roomy else 24, colsample_bytree=0.35, min_child_samples=10
        )
        models["boost_pairs"] = models["boost"] | {"preprocess": FOR_TREES | {"encode": "native", "pairs": 6}}
    return models


def _others(shape: Shape, effort: str) -> dict[str, Keys]:
    linear = (
        {"kind": "logistic", "fixed": {"tol": 0.001 if shape.classes == 2 else 0.004}, "grid": {"C": [0.03, 0.3, 3.0]}}
        if shape.classes
        else {"kind": "ridge", "grid": {"alpha": [0.3, 3.0, 30.0]}}
    )
    # Ranks are bounded, so that an outlier in a new row cannot carry its prediction away.
    models = {"linear": linear | {"preprocess": {"scale": "quantile", "splines": 5}}}
    if effort == "quick":
        return models
    thorough = effort == "thorough"
    # Larger leaves keep a forest to some tens of MB.
    leaf = math.ceil(min(shape.rows, MOST_ROWS[effort]["extra_trees"]) / (15_000 if thorough else 6_000))
    models["extra_trees"] = {
        "kind": "extra_trees",
        "preprocess": {"scale": "none", "encode": "ordinal"},
        "fixed": {"n_estimators": 300 if thorough else 200 if shape.rows < SMALL_ROWS else 100, "max_features": 0.3},
        "grid": {"min_samples_leaf": [leaf, 3 * leaf] if thorough else [leaf]},
    }
    models["gaussian"] = {"kind": "gaussian_process", "preprocess": {"max_levels": 20}}
    if thorough:
        models["gaussian"]["fixed"] = {"cell_rows": 2500}
    return models
