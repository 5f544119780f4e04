"""The models that `init` writes, with their blend and their folds, sized from the table's shape and the effort."""

from dataclasses import dataclass
from importlib.util import find_spec

from stagewise.config.written import rounded
from stagewise.core.scorers import find_metric, quantile_of
from stagewise.setup import members
from stagewise.setup.infer import Draft
from stagewise.setup.members import Keys
from stagewise.setup.shape import Shape
from stagewise.setup.split import HOLDOUT, SEED

FEW_ROWS = 1_500
# The most rows that a kind is fitted on, by effort. More would cost much and gain little.
MOST_ROWS = {
    "quick": {"lightgbm": 1_000_000, "logistic": 20_000, "ridge": 20_000, "extra_trees": 10_000},
    "standard": {"logistic": 50_000, "ridge": 50_000, "extra_trees": 20_000, "gaussian_process": 20_000},
    "thorough": {"logistic": 200_000, "ridge": 200_000, "extra_trees": 50_000, "gaussian_process": 50_000},
}


@dataclass(frozen=True)
class Portfolio:
    preprocess: Keys
    split: Keys
    search: Keys
    models: dict[str, Keys]
    notes: list[str]


def portfolio(draft: Draft, effort: str) -> Portfolio:
    shape, most_rows = Shape.of(draft), MOST_ROWS[effort]
    models = members.boosters(shape, effort) | members.networks(shape, effort) | members.smooth(shape, effort)
    # A forest splits on columns drawn by chance, and of a text's columns only the word score says much.
    if effort == "thorough" or not (shape.only_text or (effort == "quick" and shape.large)):
        models |= members.forests(shape, effort, most_rows["extra_trees"])
    notes = []
    if effort == "thorough":
        models |= members.catboost(shape)
        if not find_spec("catboost"):
            notes.append(
                "CatBoost is left out, as it is not installed. To have it, `pip install catboost` before init."
            )
    if effort != "quick" and shape.large:
        notes.append("No network, Gaussian process or screened pairs: too slow on this many rows.")
    elif effort != "quick" and shape.wide:
        notes.append("No network or splines: too slow on this many columns.")

    quantile = quantile_of(draft.metric)
    for name, entry in models.items():
        # Without this a light row would get a leaf of its own, as a heavy one does.
        if draft.weight and entry["kind"] == "extra_trees":
            entry["fixed"]["min_weight_fraction_leaf"] = rounded(1 / min(shape.rows, members.LEAVES))
        if quantile and entry["kind"] == "lightgbm":
            entry["fixed"] |= {"objective": "quantile", "alpha": quantile}
        if shape.rows > (most := most_rows.get(entry["kind"], shape.rows)):
            entry["rows"] = most
            notes.append(f"{name} is fitted on a sample of {most:,} rows, to keep it quick.")
    models["blend"] = {"kind": "weighted_average", "fixed": _blend(shape, draft.metric), "preferred": True}

    # Four folds fill two or four cores evenly, where a fifth leaves some idle.
    folds = {"quick": 4, "standard": 5, "thorough": 6}[effort] if shape.rows < FEW_ROWS else 4
    search: Keys = {"metric": draft.metric, "folds": min(folds, draft.split.most_folds), "seed": 2}
    if draft.metric != "accuracy" and find_metric(draft.metric, draft.target.task).tunable and shape.classes == 2:
        search["tune_threshold"] = True
    split = {"holdout": HOLDOUT, "seed": SEED} | draft.split.keys
    preprocess = {"impute": "median", "flag_gaps": True, "scale": "standard", "category_gaps": "level"}
    return Portfolio(preprocess, split, search, models, notes)


def _blend(shape: Shape, metric: str) -> Keys:
    if shape.classes == 2 and metric == "roc_auc":  # a ranking gains more from even weights than a probability does
        return {"rounds": 20, "resamples": 40, "subsample": 0.12, "calibrate": True}
    return {"rounds": 20, "resamples": 10} | ({"calibrate": True, "geometric": 0.5} if shape.classes else {})
