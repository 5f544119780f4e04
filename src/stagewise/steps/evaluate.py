"""Judge a learner's chosen candidate on the holdout, stage by stage."""

import numpy as np

from stagewise.learning.fitting import fit_judged
from stagewise.learning.survey import Survey
from stagewise.learning.sweeps.plain import sweep_for
from stagewise.metrics import METRICS
from stagewise.outcomes import Chosen, Notes
from stagewise.pipeline.job import Job
from stagewise.plotting import save_png, staged_figure
from stagewise.recipes import Recipe
from stagewise.scoring import padded, score_all
from stagewise.steps.inputs import Inputs
from stagewise.steps.judge import write_judgement
from stagewise.stored import read_json, read_parquet, write_csv


def evaluate(job: Job, *, recipe: Recipe, metric: str) -> None:
    inputs, chosen = Inputs(job), read_json(job.inputs["chosen"], Chosen)
    sweep = sweep_for(recipe, inputs.target)
    judged = fit_judged(sweep, chosen.values, inputs.data, inputs.splits, inputs.target.scorer(metric))
    probes = np.column_stack([column.to_numpy() for column in read_parquet(job.inputs["probes"]).columns])
    predictions = judged.predictions | {"probes": judged.learner.predict(probes, inputs.data.bags)}
    extra = {}
    if judged.out_of_bag:
        rows, prediction = judged.out_of_bag
        extra["out_of_bag"] = score_all(inputs.y[rows], chosen.finish.apply(prediction), inputs.target)

    fitted = len(judged.curves.get("train", ()))
    stopped_at = fitted if judged.planned and fitted < judged.planned else None
    if stopped_at:
        job.say(f"boosting stopped early, after {stopped_at} of {judged.planned} rounds")
    finished = {part: chosen.finish.apply(prediction) for part, prediction in predictions.items()}
    scores = write_judgement(job, inputs, finished, Notes(stopped_at), extra=extra)

    if recipe.traits.staged:
        curves = {
            part: judged.curves.get(part) or [scores[part].get(metric, np.nan)] for part in ("train", "cv", "holdout")
        }
        curves["cv"] = chosen.curve
        length = max(map(len, curves.values()))
        curves = {part: padded(curve, length) for part, curve in curves.items()}
        write_csv(job.outputs["staged"], ["stage", *curves], zip(range(1, length + 1), *curves.values()))
        stump = read_json(job.inputs["survey"], Survey).stump
        save_png(staged_figure(curves, METRICS[metric], stump, stopped_at), job.outputs["staged_plot"])
