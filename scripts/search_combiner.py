"""Score each way of combining the members' out-of-fold predictions, on folds that it was not fitted on."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.search_outputs import write_choice
from stagewise.config.recipes import Recipe, Space
from stagewise.core.job import Job
from stagewise.search.combiners import search_combiner


def main(
    job: Job, *, recipe: Recipe, space: Space, metric: str, tune_threshold: bool, threshold: float | None = None
) -> None:
    inputs = Inputs(job)
    layout, members = inputs.splits.out_of_fold, inputs.of_members(recipe.members, "out_of_fold")
    scores = search_combiner(members, inputs.truth[layout.rows], layout, inputs.target, recipe, space, metric)
    write_choice(job, inputs, scores, list(filter(None, scores.results[scores.winner()])), tune_threshold, threshold)
