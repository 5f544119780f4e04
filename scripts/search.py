"""Score every candidate of a learner on the folds, and keep the best one's out-of-fold predictions."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.search_outputs import write_choice
from stagewise.config.recipes import ADAPTIVE_SEARCH, Recipe, Space
from stagewise.core.imports import import_object
from stagewise.core.job import Job
from stagewise.search.grid import GridSearch


def main(
    job: Job, *, recipe: Recipe, space: Space, metric: str, tune_threshold: bool, threshold: float | None = None
) -> None:
    inputs = Inputs(job)
    kind = import_object(ADAPTIVE_SEARCH) if space.trials else GridSearch
    search = kind.in_job(job, inputs.data, inputs.splits, recipe, space, metric)
    scores = search.run()
    print(f"{search.computed:,} scores computed; any others were in the cache")
    write_choice(job, inputs, scores, search.details(scores.winner()), tune_threshold, threshold)
