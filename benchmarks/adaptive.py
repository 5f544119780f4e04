"""The adaptive search against random sampling with as many fits, and against a plain Optuna script."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import pandas

import tables
from measure import CORES, TINY, Ratio, make_cold, run, snakemake

TRIALS, SEEDS = (4, 1) if TINY else (40, 5)
SIZES = [25, 50, 100]
GRID = {
    "learning_rate": {"low": 0.003, "high": 1.0, "log": True},
    "num_leaves": {"low": 2, "high": 64, "log": True},
    "min_child_samples": {"low": 2, "high": 200, "log": True},
    "colsample_bytree": {"low": 0.1, "high": 1.0},
}
# It is given the trials that ours ran, and picks among the same sizes in the usual way: a fit for each.
SCRIPT = """
import json, sys, lightgbm, optuna, pandas
from sklearn import compose, impute, model_selection, pipeline, preprocessing
table = pandas.read_csv("data/raw/train.csv")
table, _ = model_selection.train_test_split(table, stratify=table["y"], test_size=0.25, random_state=1992)
prepare = compose.make_column_transformer(
    (pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.MinMaxScaler()), {numbers}),
    (preprocessing.OneHotEncoder(sparse_output=False), {categories}),
)
def objective(trial):
    values = {{}}
    for key, each in {grid}.items():
        values[key] = (trial.suggest_int if type(each["low"]) is int else trial.suggest_float)(key, **each)
    scores = []
    for size in {sizes}:
        model = pipeline.make_pipeline(prepare, lightgbm.LGBMClassifier(**values, n_estimators=size, n_jobs=1))
        folds = model_selection.cross_val_score(model, table, table["y"], scoring="neg_log_loss", n_jobs={cores})
        scores.append(folds.mean())
    return max(scores)
study = optuna.create_study(direction="maximize")
for values in json.loads(sys.argv[1]):
    study.enqueue_trial(values)
study.optimize(objective, {trials})
"""


def adaptive(folder: Path) -> Iterator[Ratio]:
    fixed = {"kind": "lightgbm", "fixed": {"n_estimators": SIZES[-1]}, "grid": GRID}
    models = {"adaptive": fixed | {"trials": TRIALS}, "sampled": fixed | {"sample": TRIALS}}
    models["sized"] = {"kind": "lightgbm", "grid": GRID | {"n_estimators": SIZES}, "trials": TRIALS}
    project = tables.project(folder, 2_000, models, "log_loss")
    params, losses = json.loads((project / "params.yaml").read_text()), {"adaptive": [], "sampled": []}
    for seed in range(SEEDS):
        params["search"]["seed"] = seed
        (project / "params.yaml").write_text(json.dumps(params))
        snakemake("search_adaptive", "search_sampled", cwd=project)
        for name, found in losses.items():
            found.append(json.loads((project / f"results/models/{name}/chosen.json").read_text())["curve"][-1])
    what = f"Log loss of `sample` over that of `trials`, at {TRIALS} fits; medians of {SEEDS} seeds"
    yield Ratio(what, median(losses["sampled"]), median(losses["adaptive"]), least=1, unit="")

    seconds = snakemake("search_sized", cwd=project).seconds
    tried = pandas.read_csv(project / "results/models/sized/search.csv")["params"][:: len(SIZES)].map(json.loads)
    trials = json.dumps([{key: values[key] for key in GRID} for values in tried])
    for what, sizes, least in (("at its largest size alone", SIZES[-1:], 0), ("at the same three sizes", SIZES, 2)):
        script = SCRIPT.format(
            numbers=tables.NUMBERS + tables.COUNTS,
            categories=tables.CATEGORIES,
            grid=GRID,
            sizes=sizes,
            cores=CORES,
            trials=len(tried),
        )
        yield Ratio(
            f"{TRIALS} trials, against a plain Optuna script {what}",
            run(sys.executable, "-c", script, trials, cwd=project).seconds,
            seconds,
            least=least or 1,
        )
    yield from _growing(project, params)


def _growing(project: Path, params: dict[str, Any]) -> Iterator[Ratio]:
    """Count the scores that an edit computes, against those that it adds to the searches' tables."""

    def listed() -> int:
        searches = map(pandas.read_csv, project.glob("results/models/*/search.csv"))
        return sum(each.filter(regex=r"split\d+_test_score").count().sum() for each in searches)

    sized = params["models"]["sized"]
    for what, models in (
        ("Raising `trials` by half", {"sized": sized | {"trials": TRIALS * 3 // 2}}),
        ("Appending a model", {"appended": {"kind": "lightgbm", "grid": {"n_estimators": SIZES}}}),
    ):
        before = listed()
        params["models"] |= models
        (project / "params.yaml").write_text(json.dumps(params))
        snakemake(*(f"search_{name}" for name in params["models"]), cwd=make_cold(project, "logs"))
        logs = "".join(log.read_text() for log in project.glob("logs/*.log"))
        computed = sum(int(count.replace(",", "")) for count in re.findall(r"([\d,]+) scores computed", logs))
        yield Ratio(f"{what}: scores computed, against new ones", computed, listed() - before, most=1, unit="scores")
