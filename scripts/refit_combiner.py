"""Fit a combiner on all of its members' out-of-fold predictions, and save it."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.model_outputs import write_model
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.learning.combiners import combiner_for


def main(job: Job, *, recipe: Recipe) -> None:
    inputs = Inputs(job)
    combiner = combiner_for(recipe, inputs.chosen.values, inputs.target)
    combiner.fit(inputs.of_members(recipe.members, "out_of_fold"), inputs.truth[inputs.splits.out_of_fold.rows])
    write_model(job, inputs, recipe, combiner, inputs.of_members(recipe.members, "full"))
