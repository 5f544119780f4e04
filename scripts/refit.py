"""Fit a learner's chosen candidate on every labelled row, and save it."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.model_file import About, Saved
from stagewise.artifacts.model_outputs import write_model
from stagewise.artifacts.tables import read_json
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.dataset.file_schema import FileSchema
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.fitting import fit_final


def main(job: Job, *, recipe: Recipe, final: str) -> None:
    inputs = Inputs(job)
    chosen, data = inputs.chosen, inputs.data
    learner = fit_final(adapter_for(recipe, inputs.target), chosen.values, data, inputs.splits, final)
    about = About(read_json(job.inputs["schema"], FileSchema), recipe, chosen.values, chosen.finish)
    write_model(job, Saved(about, learner), learner.predict(data.X, data.bags))
