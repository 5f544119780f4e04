"""Fit a learner's chosen candidate on every labelled row, and save it."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.model_outputs import write_model
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.dataset.matrix import Rows
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.fitting import fit_final


def main(job: Job, *, recipe: Recipe, final: str) -> None:
    inputs = Inputs(job)
    chosen, data = inputs.chosen, inputs.data
    learner = fit_final(adapter_for(recipe, inputs.target), chosen.values, data, inputs.splits, final)
    write_model(job, inputs, recipe, learner, Rows(data.X, data.bags))
