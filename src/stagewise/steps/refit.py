"""Fit a learner's chosen candidate on every labelled row, and save it."""

from stagewise.learning.fitting import fit_final
from stagewise.learning.sweeps.plain import sweep_for
from stagewise.outcomes import Chosen
from stagewise.pipeline.digests import of_bytes, of_text
from stagewise.pipeline.job import Job
from stagewise.prediction import Prediction
from stagewise.recipes import Recipe
from stagewise.saved import About, Saved, save
from stagewise.steps.inputs import Inputs
from stagewise.stored import read_json, write_parquet


def refit(job: Job, *, recipe: Recipe, final: str) -> None:
    inputs, chosen = Inputs(job), read_json(job.inputs["chosen"], Chosen)
    learner = fit_final(sweep_for(recipe, inputs.target), chosen.values, inputs.data, inputs.splits, final)
    about = About(inputs.schema, recipe, chosen.values, chosen.finish)
    write_model(job, inputs, Saved(about, learner), learner.predict(inputs.data.X, inputs.data.bags))


def write_model(job: Job, inputs: Inputs, saved: Saved, own_rows: Prediction) -> None:
    write_parquet(job.outputs["full"], inputs.predictions.table(saved.about.finish.apply(own_rows)))
    # Its predictions tell apart two fits of an estimator that cannot be seeded.
    save(job.outputs["model"], saved, identity=of_text(job.identity + of_bytes(job.outputs["full"])))
