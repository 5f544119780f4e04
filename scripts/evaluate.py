"""Fit a learner's chosen candidate without the holdout, and score it there, stage by stage."""

import numpy as np

from stagewise.artifacts.evaluation_outputs import write_evaluation
from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.outcomes import Notes
from stagewise.artifacts.tables import read_json, write_csv
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.evaluation.baseline import Baseline
from stagewise.evaluation.scoring import all_scorers, padded, score_all
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.fitting import fit_for_holdout
from stagewise.report.staged_png import write_staged_png


def main(job: Job, *, recipe: Recipe, metric: str) -> None:
    inputs = Inputs(job)
    chosen = inputs.chosen
    adapter = adapter_for(recipe, inputs.target)
    fit = fit_for_holdout(adapter, chosen.values, inputs.data, inputs.splits, inputs.target.scorer(metric))
    survey, predictions = read_json(job.inputs["survey"], Baseline), dict(fit.predictions)
    if survey.plane:
        predictions["plane"] = fit.learner.predict(survey.plane.rows(), inputs.data.bags)
    extra = {}
    if fit.out_of_bag:
        rows, prediction = fit.out_of_bag
        extra["out_of_bag"] = score_all(
            inputs.truth[rows], chosen.finish.apply(prediction), all_scorers(inputs.target, metric)
        )

    fitted = len(fit.curves.get("train", ()))
    stopped_at = fitted if fit.planned and fitted < fit.planned else None
    if stopped_at:
        job.say(f"boosting stopped early, after {stopped_at} of {fit.planned} rounds")
    finished = {part: chosen.finish.apply(prediction) for part, prediction in predictions.items()}
    scores = write_evaluation(job, inputs, finished, Notes(stopped_at), metric, extra=extra)

    if recipe.traits.staged:
        curves = {
            part: fit.curves.get(part) or [scores[part].get(metric, np.nan)] for part in ("train", "cv", "holdout")
        }
        curves["cv"] = chosen.curve
        length = max(map(len, curves.values()))
        curves = {part: padded(curve, length) for part, curve in curves.items()}
        write_csv(job.outputs["staged"], ["stage", *curves], zip(range(1, length + 1), *curves.values()))
        title = inputs.target.scorer(metric).metric.title
        write_staged_png(job.outputs["staged_plot"], curves, title, survey.stump["cv"], stopped_at)
