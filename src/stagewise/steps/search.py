"""Search a learner's grid."""

import hashlib
from dataclasses import replace
from pathlib import Path

from stagewise.learning.cache import ScoreCache
from stagewise.learning.estimators import check_entry
from stagewise.learning.search import Search
from stagewise.pipeline import paths
from stagewise.pipeline.job import Job
from stagewise.recipes import Recipe, Space
from stagewise.steps.choose import write_choice
from stagewise.steps.inputs import Inputs


def search(job: Job, *, recipe: Recipe, space: Space, metric: str, tune_threshold: bool) -> None:
    inputs = Inputs(job)
    grid = _search(job, inputs, recipe, space, metric)
    scores = grid.run()
    print(f"{grid.computed:,} scores computed; any others were in the cache")
    write_choice(job, inputs, scores, grid.details(scores.winner()), tune_threshold)


def shard(
    job: Job, *, recipe: Recipe, space: Space, metric: str, tune_threshold: bool, number: int, count: int
) -> None:
    _search(job, Inputs(job), recipe, space, metric).run_shard(number, count)


def check(job: Job, *, entries: dict[str, tuple[Recipe, Space]]) -> None:
    for name, (recipe, space) in entries.items():
        check_entry(name, recipe, space)


def _search(job: Job, inputs: Inputs, recipe: Recipe, space: Space, metric: str) -> Search:
    # Fixed values are left out here because each candidate's own key holds them.
    context = hashlib.sha256(repr((job.origin, replace(recipe, fixed={}), metric)).encode()).hexdigest()
    cache = ScoreCache(Path(paths.SCORES, recipe.kind, context[:32]))
    return Search(
        inputs.data,
        inputs.splits,
        recipe,
        space,
        metric,
        cache=cache,
        workers=job.threads,
        progress=job.progress,
    )
