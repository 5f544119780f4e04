"""A search alone against GridSearchCV, with both libraries loaded and GridSearchCV's workers already started."""

import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from stagewise.artifacts.inputs import Inputs
from stagewise.config import experiment
from stagewise.config.kinds import KINDS
from stagewise.core import paths
from stagewise.core.job import Job
from stagewise.search.candidates import Scores
from stagewise.search.grid import GridSearch

import tables
from baseline import grid_search
from measure import CORES, TINY, Ratio, snakemake

SHARING = ("gbdt", "xgboost", "random_forest", "extra_trees", "bagging")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def ours(model: str, cores: int = CORES, racing: bool = False) -> Scores:
    project = experiment.load()
    files = {Path(file).stem: Path(paths.PROCESSED, file) for file in ("train.parquet", "schema.json", "split.parquet")}
    inputs, entry = Inputs(Job(model, files, {}, cores, "")), project.entries[model]
    space = replace(entry.space, racing=racing)
    search = GridSearch(inputs.data, inputs.splits, entry.recipe, space, project.metric, workers=cores)
    search.details((scores := search.run()).winner())
    return scores


def against_grid_search(folder: Path, *models: str) -> Iterator[tuple[str, float, float]]:
    """Yield each model with the baseline's seconds and ours, after checking that their scores agree."""
    snakemake("prepare", cwd=folder)
    with chdir(folder):
        grid_search(experiment.load(), "stump", CORES)
        for model in models:
            our_seconds, scores = timed(lambda model=model: ours(model))
            seconds, search = timed(lambda model=model: grid_search(experiment.load(), model, CORES))
            np.testing.assert_allclose(scores.table("valid").mean(axis=1), search.cv_results_["mean_test_score"], 1e-6)
            yield model, seconds, our_seconds


def adaboost(folder: Path) -> Iterator[Ratio]:
    for _, *seconds in against_grid_search(tables.titanic(folder), "adaboost"):
        yield Ratio("Titanic's AdaBoost search", *seconds, least=10)
    with chdir(folder):
        seconds = [timed(lambda cores=cores: ours("adaboost", cores))[0] for cores in (1, 2)]
    yield Ratio("The same on two cores, against one", *seconds, least=1.8)


def sizes(folder: Path) -> Iterator[Ratio]:
    for rows, step in ((1_000, 25), (50_000, 4)):
        grid = {"n_estimators": [step, 2 * step, 3 * step, 4 * step]}
        models = {kind: {"kind": kind, "grid": grid} for kind in SHARING} | {"stump": {"kind": "stump"}}
        for kind, *seconds in against_grid_search(tables.project(folder / str(rows), rows, models), *SHARING):
            yield Ratio(f"`{kind}`, four sizes, {rows:,} rows", *seconds, least=2)


def kinds(folder: Path) -> Iterator[Ratio]:
    names = [name for name, kind in KINDS.items() if not kind.combiner and name not in (*SHARING, "custom")]
    models = {name: {"kind": name, "preprocess": {"encode": "onehot"}} for name in names}  # as the baseline encodes
    if TINY:
        models["network"]["fixed"] = {"pace": 0.05}
        models["catboost"]["grid"] = {"iterations": [5, 10]}
    project, ratios = tables.project(folder, 2_000, models), []
    for kind, *seconds in against_grid_search(project, *names):
        ratios.append(Ratio(f"`{kind}`, default grid, 2,000 rows", *seconds, least=1))
        yield ratios[-1]
    means = (geometric_mean(getattr(ratio, side) for ratio in ratios) for side in ("first", "second"))
    yield Ratio("Geometric mean of the default grids", *means, least=2)


def racing(folder: Path) -> Iterator[Ratio]:
    grid = {
        "max_depth": [2, 3, 4, 6],
        "learning_rate": [0.03, 0.1, 0.3],
        "min_child_weight": [1, 5, 20],
        "colsample_bytree": [0.3, 0.6, 1.0],
    }
    boost = {"kind": "xgboost", "fixed": {"n_estimators": 40}, "grid": grid}
    for project, model in (
        (tables.titanic(folder / "a"), "adaboost"),
        (tables.project(folder / "b", 3_000, {"xgboost": boost}), "xgboost"),
    ):
        snakemake("prepare", cwd=project)
        with chdir(project):
            (whole, scores), (raced, race) = (
                timed(lambda on=on, model=model: ours(model, racing=on)) for on in (False, True)
            )
        best, found = (scores.table("valid")[each.winner()] for each in (scores, race))
        behind = (best.mean() - found.mean()) / (best.std(ddof=1) / np.sqrt(len(best)))
        what = (
            f"Racing {len(scores.candidates)} `{model}` candidates; its winner is {behind:.2f} standard errors behind"
        )
        yield Ratio(what, whole, raced, least=2)
