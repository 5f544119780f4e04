"""Fit a learner's chosen candidate on every labelled row, and save it."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.model_outputs import write_model
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.dataset.matrix import Rows
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.fitting import fit_final


def main(job: Job, *, recipe: Recipe, final: str, stretch: float = 1, seeds: int = 1) -> None:
    inputs = Inputs(job)
    chosen, data = inputs.chosen, inputs.data
    adapter = adapter_for(recipe, inputs.target)
    learner = fit_final(adapter, chosen.values, data, inputs.splits, final, stretch, seeds)
    write_model(job, inputs, recipe, learner, Rows(data.X, data.bags))
