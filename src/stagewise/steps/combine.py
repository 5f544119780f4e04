"""A combiner's four steps. They read what the members predicted, and fit no member."""

import pyarrow.parquet as pq

from stagewise.learning.combiners import Combiner, combiner_for
from stagewise.learning.committee import search_combiner
from stagewise.outcomes import Chosen, Notes
from stagewise.pipeline.job import Job
from stagewise.prediction import Prediction
from stagewise.recipes import Recipe, Space
from stagewise.saved import About, Saved, load
from stagewise.steps.choose import write_choice
from stagewise.steps.inputs import Inputs
from stagewise.steps.judge import write_judgement
from stagewise.steps.refit import write_model
from stagewise.steps.submit import write_submission
from stagewise.stored import Predictions, read_json


def search(job: Job, *, recipe: Recipe, space: Space, metric: str, tune_threshold: bool) -> None:
    inputs = Inputs(job)
    layout, members = inputs.splits.out_of_fold, _members(inputs, recipe, "out_of_fold")
    scores = search_combiner(members, inputs.y[layout.rows], layout, inputs.target, recipe, space, metric)
    write_choice(job, inputs, scores, list(filter(None, scores.results[scores.winner()])), tune_threshold)


def refit(job: Job, *, recipe: Recipe) -> None:
    inputs = Inputs(job)
    chosen, combiner = _fit(inputs, recipe)
    about = About(inputs.schema, recipe, chosen.values, chosen.finish)
    write_model(job, inputs, Saved(about, combiner), combiner.predict(_members(inputs, recipe, "full")))


def evaluate(job: Job, *, recipe: Recipe, metric: str) -> None:
    inputs = Inputs(job)
    chosen, combiner = _fit(inputs, recipe)
    members = [inputs.predictions.read_parts(job.inputs[f"{name}/judged"]) for name in recipe.members]
    parts = {part: chosen.finish.apply(combiner.predict([member[part] for member in members])) for part in members[0]}
    notes = Notes(shares=dict(zip(recipe.members, combiner.shares)) if combiner.shares else None)
    write_judgement(job, inputs, parts, notes, rejects=recipe.kind == "majority_vote")


def submit(job: Job, *, recipe: Recipe, probabilities: bool, header: list[str] | None) -> None:
    saved = load(job.inputs["model"], recipe)
    combiner, predictions = saved.model, Predictions(saved.about.schema.target)
    assert isinstance(combiner, Combiner)
    files = [pq.ParquetFile(job.inputs[f"{name}/test"]) for name in recipe.members]

    def predict(batch: int, _: object) -> Prediction:
        return combiner.predict([predictions.of(file.read_row_group(batch)) for file in files])

    write_submission(job, saved.about, predict, probabilities, header)


def _members(inputs: Inputs, recipe: Recipe, file: str) -> list[Prediction]:
    return [inputs.predictions.read(inputs.paths[f"{name}/{file}"]) for name in recipe.members]


def _fit(inputs: Inputs, recipe: Recipe) -> tuple[Chosen, Combiner]:
    chosen = read_json(inputs.paths["chosen"], Chosen)
    combiner = combiner_for(recipe, chosen.values, inputs.target)
    combiner.fit(_members(inputs, recipe, "out_of_fold"), inputs.y[inputs.splits.out_of_fold.rows])
    return chosen, combiner
