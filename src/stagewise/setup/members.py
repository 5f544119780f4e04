"""The learners that `init` writes, which are chosen to err differently from each other."""

import math
from importlib.util import find_spec
from typing import Any

from stagewise.config.written import rounded
from stagewise.setup.shape import Shape

Keys = dict[str, Any]

FOR_TREES = {"impute": "none", "scale": "none", "flag_gaps": False}
PAIRS = {"arithmetic": 24, "crosses": 12}
FEWER_PAIRS = {"arithmetic": 12, "crosses": 6}
STRETCH = 1.35  # a refit has half as many rows again as a fold
SIZE_SHARES = (0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.55, 0.75, 1)
VOTED_ROWS = 50_000  # past which a vote of neighbours, whose cost is the square of the rows, is left out
LEAVES = 6_000  # in a tree, which keeps a forest to some tens of MB


def _led_by_network(shape: Shape, effort: str) -> bool:
    """Whether other kinds are cut short: their cost grows with the classes, and a network's hardly does."""
    return effort == "standard" and shape.many_classes and shape.suits_networks and not shape.small


def boosters(shape: Shape, effort: str) -> dict[str, Keys]:
    rate = 0.03 if shape.rows < 3_000 else 0.05 if shape.rows < 12_000 else 0.08
    rounds = 250 if shape.large else 500
    # A round grows a tree per class, so many classes get fewer and larger steps.
    speedup: float = 4 if shape.many_classes else 2 if shape.classes > 2 else 1
    speedup *= {"quick": 2.5, "standard": 1, "thorough": 0.5}[effort]
    lean = _led_by_network(shape, effort)
    speedup *= 2 if lean else 1
    roomy = shape.rows >= 3_000

    def booster(encoding: Keys, speed: float = 1, **fixed: Any) -> Keys:
        step = rounded(min(rate * speedup**0.8 * speed, 0.3))
        fixed = {"learning_rate": step, "subsample": 0.8, "subsample_freq": 1, "reg_lambda": 1.0} | fixed
        if shape.wide:
            fixed |= {"colsample_bytree": rounded(min(0.3, 200 / shape.columns)), "max_bin": 63}
        return {
            "kind": "lightgbm",
            "preprocess": FOR_TREES | encoding,
            "fixed": fixed,
            "grid": {"n_estimators": sorted({math.ceil(rounds / speedup * share) for share in SIZE_SHARES})},
        } | ({} if shape.large or lean else {"stretch": STRETCH})

    plain: Keys = {"num_leaves": 31 if roomy else 15, "colsample_bytree": 0.6}
    random: Keys = {"num_leaves": 40 if roomy else 20, "min_child_samples": 4, "extra_trees": True}
    shallow: Keys = {"num_leaves": 8 if roomy else 6, "colsample_bytree": 0.5}
    models = {"boost": booster({"encode": "native"}, **plain), "boost_random": booster({"max_levels": 12}, **random)}
    if lean:
        return {"boost": models["boost"]}
    if shape.large:
        return models
    if effort == "thorough" or not shape.many_classes:
        models["boost_pairs"] = booster({"encode": "target"} | PAIRS, 1.5, **shallow)
        if effort == "quick" and shape.rows < 12_000:
            models["boost"] = models.pop("boost_pairs")
        elif shape.numeric_ids and (effort == "thorough" or (effort == "standard" and not shape.small)):
            models["boost_ids"] = booster({"encode": "target", "encode_numbers": True}, 1.5, **shallow)
    if shape.amounts and effort != "quick":
        models["boost_log"] = booster({"encode": "native", "target": "log"}, **plain)
    if effort == "thorough":
        models["boost_deep"] = booster(
            {"encode": "ordinal"} | PAIRS, num_leaves=63 if roomy else 24, colsample_bytree=0.3, min_child_samples=10
        )
        nearly_additive: Keys = {"num_leaves": 3, "extra_trees": True, "subsample": 0.6, "colsample_bytree": 0.3}
        models["boost_smooth"] = booster({"encode": "target"}, 3.5, **nearly_additive, min_child_samples=8)
    return models


def catboost(shape: Shape) -> dict[str, Keys]:
    """Return nothing if its library is not installed, or if it would take longer than all the others."""
    if shape.large or shape.wide or shape.many_classes or not find_spec("catboost"):
        return {}
    fixed = {"learning_rate": 0.06, "border_count": 64, "one_hot_max_size": 8, "max_ctr_complexity": 1}
    return {
        "catboost": {
            "kind": "catboost",
            "preprocess": FOR_TREES | {"encode": "native"},
            "fixed": fixed | {"depth": 6 if shape.classes <= 2 else 4},
            "grid": {"iterations": [50, 100, 150, 250, 400]},
            "stretch": STRETCH,
        }
    }


def networks(shape: Shape, effort: str) -> dict[str, Keys]:
    if effort == "quick" or not shape.suits_networks:
        return {}
    pace = 1.3 * (1_000 / shape.rows) ** 0.25  # so that its time grows with the fourth root of the rows
    preprocess = {"scale": "none"} | ({"target": "log"} if shape.amounts else {})

    def network(pace: float, **fixed: Any) -> Keys:
        return {"kind": "network", "preprocess": preprocess, "fixed": {"pace": rounded(pace)} | fixed, "seeds": 2}

    free: Keys = {"width": 128, "flip": False, "learning_rate": 0.01, "embedding_rate": 1}
    # Many classes say much about each row, so the network needs room more than steadying.
    roomy = free | {"members": 2, "dropout": 0.05, "bins": 4} if shape.many_classes else {}
    if effort == "standard":
        return {"network": network(pace * (1 if shape.classes else 0.85), **roomy)}
    larger: Keys = (
        {"width": 160, "depth": 3, "dropout": 0.2, "learning_rate": 0.01}
        if shape.classes
        else {"width": 128, "learning_rate": 0.007}
    )
    models = {
        "network": network(1.8 * pace, **(roomy or larger)),
        "network_waves": network(pace, waves=16, bins=1, members=4, **free),
    }
    if shape.rows <= VOTED_ROWS:
        models["network_near"] = network(pace / 2, neighbours=32, members=1, depth=1, dropout=0.1, **free)
    return models


def forests(shape: Shape, effort: str, most_rows: int) -> dict[str, Keys]:
    thorough, rows = effort == "thorough", min(shape.rows, most_rows)
    trees = {"quick": 40, "standard": 160 if shape.small else 100, "thorough": 300 if shape.small else 200}[effort]
    trees //= 2 if _led_by_network(shape, effort) else 1
    tried = max(40, 80_000 / rows) if shape.wide else 40  # columns at each split
    share = rounded(min(0.3 if shape.classes else 0.6, tried / shape.columns))
    leaf = math.ceil(rows / (2.5 * LEAVES if thorough else LEAVES))

    def forest(preprocess: Keys, trees: int, leaf: int) -> Keys:
        fixed = {"n_estimators": trees, "max_features": share}
        return {"kind": "extra_trees", "preprocess": preprocess, "fixed": fixed, "grid": {"min_samples_leaf": [leaf]}}

    models = {"extra_trees": forest({"scale": "none", "encode": "ordinal"}, trees, leaf)}
    if not shape.wide and effort != "quick" and shape.classes == 2 and not shape.large:
        ranked = {"scale": "quantile", "encode": "target"} | FEWER_PAIRS
        models["trees_pairs"] = forest(ranked, trees * 5 // 8, 3 * leaf)
    return models


def smooth(shape: Shape, effort: str) -> dict[str, Keys]:
    """Return the linear model, and the Gaussian process where it earns its time: not for two noisy classes."""
    linear: Keys = (
        {"kind": "logistic", "fixed": {"tol": 0.001 if shape.classes == 2 else 0.004}, "grid": {"C": [0.03, 0.3, 3.0]}}
        if shape.classes
        else {"kind": "ridge", "grid": {"alpha": [0.3, 3.0, 30.0]}}
    )
    if shape.wide:
        linear["grid"] = {"C": [0.001, 0.01, 0.1]} if shape.classes else {"alpha": [30.0, 300.0, 3000.0]}
    else:  # ranks are bounded, so that an outlier in a new row cannot carry its prediction away
        linear["preprocess"] = {"scale": "quantile", "splines": 5}
    gaussian: Keys = {"kind": "gaussian_process", "preprocess": {"max_levels": 20}}
    if effort == "quick":
        if shape.classes or shape.wide or not shape.small:
            return {"linear": linear}
        return {"gaussian": gaussian | {"fixed": {"steps": 15, "cell_rows": 800}}}
    if _led_by_network(shape, effort):
        return {"gaussian": gaussian}
    if shape.large or (effort == "standard" and shape.classes == 2):
        return {"linear": linear}
    return {"linear": linear, "gaussian": gaussian | ({"fixed": {"cell_rows": 2500}} if effort == "thorough" else {})}
